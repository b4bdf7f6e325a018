// Gendocs writes the command reference and the man pages from the commands themselves.
// It is a program of its own, so that gpuarr carries none of this.
package main

import (
	"flag"
	"log"
	"os"

	"gpuarr/internal/cli"
)

func main() {
	page := flag.String("reference", "", "write the reference to this `file`")
	man := flag.String("man", "", "write the man pages into this `folder`")
	flag.Parse()
	log.SetFlags(0)
	if *page == "" && *man == "" {
		log.Fatal("gendocs: give -reference or -man")
	}
	if *page != "" {
		if err := os.WriteFile(*page, []byte(reference(cli.Root())), 0o644); err != nil {
			log.Fatal(err)
		}
	}
	if *man != "" {
		if err := writeManPages(cli.Root(), *man); err != nil {
			log.Fatal(err)
		}
	}
}
