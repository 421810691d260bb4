// Package scaffold makes the files that people start from: a student's starter
// in each language, and a teacher's new assignment.
package scaffold

import (
	"embed"
	"maps"
	"path"
	"strings"

	"github.com/nabla/nabla/grade/assignment"
)

//go:embed new solutions *.tmpl
var embedded embed.FS

// New returns the files of a small working assignment, by name.
func New() (map[string]string, error) {
	entries, err := embedded.ReadDir("new")
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, entry := range entries {
		text, err := embedded.ReadFile("new/" + entry.Name())
		if err != nil {
			return nil, err
		}
		files[entry.Name()] = string(text)
	}
	return files, nil
}

// From returns the files of a copy of a built-in assignment, under a new name.
// If solved is false, nabla has no solution to it, and the copy's is the starter.
func From(builtin *assignment.Assignment, name string) (files map[string]string, solved bool, err error) {
	a := *WithSolution(builtin)
	if solved = a.Solution != ""; !solved {
		a.Solution = "solution.py"
		a.Files[a.Solution] = a.Files[a.Starter]
	}
	a.Name = name
	if files, err = a.Export(); err != nil {
		return nil, false, err
	}
	files[assignment.File] = "# A copy of " + builtin.Name + " to edit. docs/assignments.md explains every key.\n" +
		"# After each change, run: nabla assignment test FOLDER\n" + files[assignment.File]
	return files, solved, nil
}

// WithSolution returns a copy of a. If that names no model solution, it gets
// the one for its base or, if it is built in, for itself.
func WithSolution(a *assignment.Assignment) *assignment.Assignment {
	solved, builtin := *a, a.Base
	solved.Files = maps.Clone(a.Files)
	if same, _ := assignment.Builtin(a.Name); same == a {
		builtin = a.Name
	}
	if a.Solution != "" || solutions[builtin] == nil {
		return &solved
	}
	var texts []string
	for _, file := range solutions[builtin] {
		text, _ := embedded.ReadFile("solutions/" + file) // a test reads each
		solved.Solution, texts = "solution"+path.Ext(file), append(texts, string(text))
	}
	solved.Files[solved.Solution] = strings.Join(texts, "\n\n")
	return &solved
}

// solutions holds the files that, one below another, solve a built-in assignment.
var solutions = map[string][]string{
	"lecture":               {"lecture.py"},
	"lecture-deep":          {"lecture.py"},
	"lecture-relu":          {"lecture_relu.py"},
	"lecture-homework":      {"lecture_relu.py", "lecture.py"},
	"dense":                 {"dense.go"},
	"nielsen":               {"nielsen.py"},
	"deeplearning-ai-week3": {"week3.py"},
	"deeplearning-ai-week4": {"week4.py"},
}
