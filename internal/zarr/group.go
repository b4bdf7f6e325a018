package zarr

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"gpuarr/internal/errs"
)

// Walk visits all the arrays and groups below a group, each with its key or with why it cannot be read.
// A folder without metadata counts as a group. Links are followed only to nodes, and to each of those once.
func (n *Node) Walk(reserve Reserve, visit func(key string, node *Node, err error) error) error {
	followed := map[string]bool{}
	isNewTarget := func(link string) bool {
		target, err := filepath.EvalSymlinks(link)
		isNew := err == nil && !followed[target] && HasMetadata(target)
		followed[target] = true
		return isNew
	}
	isNewTarget(n.Dir)
	var walk func(prefix string) error
	walk = func(prefix string) error {
		entries, err := os.ReadDir(filepath.Join(n.Dir, prefix))
		if err != nil {
			return errs.File("its folder "+path.Clean(prefix), err)
		}
		for _, entry := range entries {
			key := path.Join(prefix, entry.Name())
			dir := filepath.Join(n.Dir, key)
			if !entry.IsDir() && (entry.Type()&fs.ModeSymlink == 0 || !isNewTarget(dir)) {
				continue
			}
			node, failure := ReadNode(dir, reserve)
			isBare := errors.Is(failure, ErrNoNode)
			if !isBare {
				err = visit(key, node, failure)
			}
			// Hidden folders hold such things as unfinished outputs.
			if err == nil && (isBare && entry.Name()[0] != '.' || failure == nil && node.IsGroup) {
				err = walk(key)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return walk("")
}

// Groups are the attributes of some groups, by their keys.
type Groups map[string]json.RawMessage

// CheckKey returns an error unless a member of a group can have some name.
func CheckKey(key string) error {
	reserved := []string{nodeFile, arrayFile, groupFile, attributesFile, consolidatedFile}
	for name := range strings.SplitSeq(key, "/") {
		if strings.Trim(name, ".") == "" || slices.Contains(reserved, name) || strings.ContainsAny(name, "\\\x00") || !utf8.ValidString(name) || !filepath.IsLocal(name) {
			return fmt.Errorf("a Zarr group cannot have a member called %.100q", key)
		}
	}
	return nil
}

// Parents returns the keys of the groups that a member lies in, starting with "" for the root.
func Parents(key string) []string {
	parents := []string{""}
	for i := range len(key) {
		if key[i] == '/' {
			parents = append(parents, key[:i])
		}
	}
	return parents
}

// GroupFiles returns those that make a folder a group.
func GroupFiles(version int, attributes json.RawMessage) Files {
	if version == 3 {
		return Files{nodeFile: marshal(object{"zarr_format": 3, "node_type": "group", "attributes": orEmpty(attributes)})}
	}
	files := Files{groupFile: marshal(object{"zarr_format": 2})}
	if attributes != nil {
		files[attributesFile] = marshal(attributes)
	}
	return files
}

// Edits are the metadata files, by their paths, that change when arrays join groups.
type Edits map[string][]byte

// Join makes the groups that a new array lies in, where they are missing. It also enters it in their
// consolidated metadata, without which readers that trust that would miss it or see the array that it replaces.
func (e Edits) Join(root, key string, d *Draft) error {
	for _, parent := range Parents(key) {
		dir, files := filepath.Join(root, parent), GroupFiles(d.Version, nil)
		if HasMetadata(dir) || e[filepath.Join(dir, nodeFile)] != nil || e[filepath.Join(dir, groupFile)] != nil {
			continue
		}
		for name, text := range files {
			e[filepath.Join(dir, name)] = text
		}
		if err := e.consolidate(root, parent, d.Version, files, false); err != nil {
			return err
		}
	}
	return e.consolidate(root, key, d.Version, d.Files, true)
}

// consolidate enters a node's files in the consolidated metadata of each group above it that has any.
func (e Edits) consolidate(root, key string, version int, files Files, replaces bool) (err error) {
	name, place := nodeFile, []string{"consolidated_metadata", "metadata"}
	if version == 2 {
		name, place = consolidatedFile, place[1:]
	}
	for _, parent := range Parents(key) {
		file, relative := filepath.Join(root, parent, name), strings.TrimPrefix(key[len(parent):], "/")
		text := e[file]
		if text == nil {
			text, _, err = readDocument(file, nil)
		}
		if key == "" || errors.Is(err, fs.ErrNotExist) {
			err = nil
			continue
		} else if err != nil {
			return errs.File(file, err)
		}
		edited := editObject(text, place, func(entries map[string]json.RawMessage) {
			maps.DeleteFunc(entries, func(entry string, _ json.RawMessage) bool { return replaces && strings.HasPrefix(entry, relative+"/") })
			for name, document := range files {
				entries[strings.TrimSuffix(path.Join(relative, name), "/"+nodeFile)] = document
			}
		})
		if edited != nil {
			e[file] = edited
		}
	}
	return nil
}

// editObject returns a document after a change to the object that some keys lead to, or nil if there is none.
func editObject(text []byte, keys []string, edit func(map[string]json.RawMessage)) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(text, &fields) != nil || fields == nil {
		return nil
	}
	if len(keys) == 0 {
		edit(fields)
	} else if fields[keys[0]] = editObject(fields[keys[0]], keys[1:], edit); fields[keys[0]] == nil {
		return nil
	}
	return marshal(fields)
}
