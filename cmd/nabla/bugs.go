package main

import (
	"fmt"

	"github.com/nabla/nabla/internal/bugdoc"
)

type bugsCommand struct {
	Name string `arg:"" optional:"" help:"The bug to explain. Without it, all are listed."`
}

func (bugsCommand) Help() string {
	return `For one bug it gives the wrong formulas beside the right ones, why an easy test
would hide it, and a small example worked with and without it.

Examples:

    nabla bugs
    nabla bugs missing-activation-derivative`
}

func (b bugsCommand) Run(c console) error {
	if b.Name == "" {
		_, err := fmt.Fprint(c.out, bugdoc.List())
		return err
	}
	page, err := bugdoc.Explain(b.Name)
	if err == nil {
		_, err = fmt.Fprint(c.out, page)
	}
	return err
}
