package main

import (
	"fmt"

	"github.com/nabla/nabla/internal/lecture"
)

type lectureCommand struct{}

func (lectureCommand) Help() string {
	return `Examples:

    nabla lecture`
}

func (lectureCommand) Run(c console) error {
	board := lecture.RealBoard()
	a, err := board.Level2()
	if err != nil {
		return err
	}
	b, err := board.Level3("tanh")
	fmt.Fprintln(c.out, a.ReLU.TestAccuracy, a.Tanh.TestAccuracy, b.TestAccuracy, b.Norms, b.NormRatio())
	return err
}
