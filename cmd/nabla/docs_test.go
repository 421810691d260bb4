package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestReadmeShowsRealOutput(t *testing.T) {
	needNumPy(t)
	t.Chdir("../..")
	readme := readPage(t, "README.md")
	shown := regexp.MustCompile("(?s)\\$ nabla (.*?)\n(.*?)```").FindStringSubmatch(readme)
	var out strings.Builder
	if code := run(t.Context(), strings.Fields(shown[1]), console{&out, &out}); code != exitNotPassed || out.String() != shown[2] {
		t.Errorf("nabla %s exits with %d and prints:\n%s", shown[1], code, &out)
	}
	call := regexp.MustCompile(`(?m)^fuzz\.Network.*`).FindString(readme)
	if call == "" || !strings.Contains(readPage(t, "examples/network/network_test.go"), call) {
		t.Errorf("the README's %q is not the example's", call)
	}
}

// The scripts run the commands. This holds the manual to the same names and flags.
func TestManualNamesRealCommandsAndPages(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	command := regexp.MustCompile("(?m)(?:^ *|`)nabla ((?:check|grade|merge|bugs|lecture|template|doctor|assignment|bundle|autograde|adapt)\\b[^`#\n]*)")
	flag := regexp.MustCompile(` --([a-z-]+)`)
	link := regexp.MustCompile(`\]\(([^):#]+)[^)]*\)`)
	flags := map[string]bool{}
	for _, leaf := range kong.Must(&commands{}).Model.Leaves(true) {
		for _, group := range leaf.AllFlags(true) {
			for _, f := range group {
				flags[strings.Fields(leaf.Path())[0]+" "+f.Name] = true
			}
		}
	}
	checked := 0
	for _, page := range append(pages, "../../README.md") {
		text := readPage(t, page)
		for _, line := range command.FindAllStringSubmatch(text, -1) {
			for _, f := range flag.FindAllStringSubmatch(line[1], -1) {
				if checked++; !flags[strings.Fields(line[1])[0]+" "+f[1]] {
					t.Errorf("%s: nabla %s: there is no such flag as --%s", page, line[1], f[1])
				}
			}
		}
		for _, target := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), target[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
	if checked < 20 {
		t.Errorf("only %d flags were found in the manual", checked)
	}
}
