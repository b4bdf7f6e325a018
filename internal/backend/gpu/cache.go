package gpu

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/sys"
	"gpuarr/internal/units"
)

// The variables that place and bound the cache. A size of 0 turns it off.
const (
	CacheDirVariable  = "GPUARR_CACHE_DIR"
	CacheSizeVariable = "GPUARR_CACHE_SIZE"
)

const (
	defaultCacheSize = 256 * units.MiB
	// cacheFormat changes whenever an entry would be read differently or should be made differently, as with other stand-ins for headers.
	cacheFormat = "2"
	entrySuffix = ".kernel"
	partPrefix  = "part-"
)

// Cache is the folder of compiled kernels. An entry is a file named by the hash
// of all that went into it. It appears by a rename and starts with its own
// checksum, so runs need no lock, and a damaged entry is simply a miss.
type Cache struct {
	Dir   string
	Limit int
}

// CachedKernel describes an entry.
type CachedKernel struct {
	Source  string    `json:"source"`
	Target  string    `json:"target"`
	Kernels []string  `json:"kernels"`
	Bytes   int       `json:"bytes"`
	Used    time.Time `json:"used"`
	Damaged bool      `json:"damaged,omitzero"`
}

// record is what an entry holds after its checksum.
type record struct {
	Source, Target string
	Binary         *kernel.Binary
}

// FindCache returns the user's cache, which need not exist yet. An entry is
// code that will be run, so a folder that anyone else can write to is refused.
func FindCache() (Cache, error) {
	c := Cache{Dir: os.Getenv(CacheDirVariable), Limit: defaultCacheSize}
	if c.Dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return c, errs.WithHint(fmt.Errorf("no folder for a cache: %w", err), "set %s", CacheDirVariable)
		}
		c.Dir = filepath.Join(base, "gpuarr")
	}
	c.Dir = filepath.Join(c.Dir, "kernels")
	if text := os.Getenv(CacheSizeVariable); text != "" {
		var err error
		c.Limit, err = units.Parse(text)
		if err != nil {
			return c, fmt.Errorf("%s: %w", CacheSizeVariable, err)
		}
	}
	return c, c.checkPrivate()
}

func (c Cache) checkPrivate() error {
	info, err := os.Stat(c.Dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return errs.File(c.Dir, err)
	case !info.IsDir() || !isPrivate(info):
		return errs.WithHint(fmt.Errorf("%s is not a folder that only you can write to, so no kernel is cached", c.Dir),
			"remove it, or set %s", CacheDirVariable)
	}
	return nil
}

func isPrivate(info fs.FileInfo) bool {
	id, ok := sys.Identify(info)
	return ok && id.UID == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}

// files returns the entries, finished or not, the most recently used first.
func (c Cache) files() []fs.FileInfo {
	entries, _ := os.ReadDir(c.Dir) // a cache that cannot be read holds nothing
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasSuffix(e.Name(), entrySuffix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}

// List describes the entries, the most recently used first.
func (c Cache) List() []CachedKernel {
	list := []CachedKernel{}
	for _, info := range c.files() {
		if strings.HasPrefix(info.Name(), partPrefix) {
			continue
		}
		r := readRecord(filepath.Join(c.Dir, info.Name()))
		item := CachedKernel{Source: r.Source, Target: r.Target, Bytes: int(info.Size()), Used: info.ModTime(), Damaged: r.Binary == nil}
		for _, k := range cmp.Or(r.Binary, &kernel.Binary{}).Kernels {
			item.Kernels = append(item.Kernels, k.Name)
		}
		list = append(list, item)
	}
	return list
}

// Trim removes the entries that were used longest ago until at most limit bytes are left.
func (c Cache) Trim(limit int) (err error) {
	for _, info := range c.files() {
		limit -= max(int(info.Size()), 1)
		if limit >= 0 {
			continue
		}
		path := filepath.Join(c.Dir, info.Name())
		if failure := os.Remove(path); failure != nil && !errors.Is(failure, fs.ErrNotExist) {
			err = cmp.Or(err, errs.File(path, failure))
		}
	}
	return err
}

// cacheEntry is the place of one program in the cache. The zero value holds nothing and keeps nothing.
type cacheEntry struct {
	cache  Cache
	path   string
	record record
}

func findEntry(identity string, p *kernel.Program, sources []kernel.Unit) cacheEntry {
	cache, err := FindCache()
	if err != nil || cache.Limit == 0 || slices.ContainsFunc(sources, func(u kernel.Unit) bool { return u.Open }) {
		return cacheEntry{}
	}
	key := sha256.New()
	fmt.Fprintf(key, "%q %q %q %q %q %v %v", cacheFormat, identity, p.Dialect, p.Options, p.Name, p.Whole, p.Strict)
	for _, u := range sources {
		fmt.Fprintf(key, " %d %s", len(u.Text), u.Text)
	}
	target, _, _ := strings.Cut(identity, "\n")
	return cacheEntry{cache, filepath.Join(cache.Dir, fmt.Sprintf("%x%s", key.Sum(nil), entrySuffix)), record{Source: p.Label(), Target: target}}
}

// checksum covers an entry's name too, so that one cannot pass for another.
func checksum(path string, body []byte) []byte {
	sum := sha256.Sum256(slices.Concat([]byte(filepath.Base(path)), body))
	return sum[:]
}

// readRecord returns a record without a Binary if the file is missing, damaged or someone else's.
func readRecord(path string) (r record) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || !isPrivate(info) {
		return r
	}
	data, err := os.ReadFile(path)
	if err != nil || len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], checksum(path, data[sha256.Size:])) ||
		json.Unmarshal(data[sha256.Size:], &r) != nil {
		return record{}
	}
	return r
}

func (e cacheEntry) load() *kernel.Binary {
	b := readRecord(e.path).Binary
	if b != nil {
		_ = os.Chtimes(e.path, time.Time{}, time.Now()) // a read-only cache can still be used
	}
	return b
}

// store keeps a binary if it can. A full or read-only disk only costs the next run a compilation.
func (e cacheEntry) store(b *kernel.Binary) {
	if e.path == "" || len(b.Code) == 0 || os.MkdirAll(e.cache.Dir, 0o700) != nil || e.cache.checkPrivate() != nil {
		return
	}
	e.record.Binary = b
	body, err := json.Marshal(e.record)
	if err != nil {
		return
	}
	part, err := os.CreateTemp(e.cache.Dir, partPrefix+"*"+entrySuffix)
	if err != nil {
		return
	}
	_, err = part.Write(slices.Concat(checksum(e.path, body), body))
	if cmp.Or(err, part.Close()) != nil || os.Rename(part.Name(), e.path) != nil {
		_ = os.Remove(part.Name())
	}
	_ = e.cache.Trim(e.cache.Limit)
}
