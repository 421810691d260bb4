package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/nabla/nabla/internal/lecture"
	"github.com/nabla/nabla/internal/plots"
)

type lectureCommand struct {
	Plots string  `placeholder:"DIR" help:"Draw the five pictures into this folder."`
	Seed  *uint64 `placeholder:"N" help:"Train on a fresh board, drawn from this seed."`
	Bug   string  `placeholder:"NAME" help:"Also train with this bug, beside the right gradient. NAME:N picks its Nth form."`
}

func (lectureCommand) Help() string {
	return `One sample goes through a small network and back, its gradient is checked, and
the network is trained with and without a bug. It needs no Python and no file.

Examples:

    nabla lecture
    nabla lecture --plots pictures
    nabla lecture --seed 7
    nabla lecture --bug flipped-sign --plots pictures`
}

func (l lectureCommand) Run(ctx context.Context, c console) error {
	options := lecture.Options{Seed: l.Seed}
	if l.Bug != "" {
		bug, err := lecture.FindBug(l.Bug)
		if err != nil {
			return err
		}
		options.Bug = &bug
	}
	if l.Plots != "" {
		if err := os.MkdirAll(l.Plots, 0o777); err != nil {
			return fmt.Errorf("--plots needs a folder to write in: %w", err)
		}
	}
	held, err := lecture.Hold(options)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if err := held.Write(c.out); err != nil || l.Plots == "" {
		return err
	}
	paths, err := plots.Save(l.Plots, held)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "\nThe pictures:\n\n    %s\n", strings.Join(paths, "\n    "))
	return err
}
