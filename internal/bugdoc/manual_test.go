package bugdoc

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestManualIsCurrent(t *testing.T) {
	manual := manual(allPages(t))
	const page = "../../docs/bugs.md"
	if os.Getenv("GOLDIE_UPDATE") != "" {
		if err := os.WriteFile(page, []byte(manual), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if saved, err := os.ReadFile(page); err != nil || string(saved) != manual {
		t.Errorf("docs/bugs.md is out of date (%v): run GOLDIE_UPDATE=1 go test ./internal/bugdoc", err)
	}
}

// manual returns the whole catalogue in Markdown.
func manual(all []Page) string {
	var index, pages strings.Builder
	escaped := strings.NewReplacer("|", `\|`, "*", `\*`, "_", `\_`, "[", `\[`, "<", `\<`).Replace
	for _, p := range all {
		fmt.Fprintf(&index, "| [%s](#%[1]s) | %s |\n", p.Name, escaped(p.Sections[0].Summary))
		fmt.Fprintf(&pages, "\n## %s\n", p.Name)
		for _, s := range p.Sections {
			if s.Summary != "" {
				fmt.Fprintf(&pages, "\n%s\n", escaped(s.Summary))
			}
			pages.WriteString("\n| In | Wrong | Right |\n|---|---|---|\n")
			for _, f := range s.Formulas {
				fmt.Fprintf(&pages, "| %s | %s | %s |\n", escaped(f.In), escaped(f.Wrong), escaped(f.Right))
			}
			fmt.Fprintf(&pages, "\nWhy an easy test hides it: %s\n", escaped(s.HiddenBy))
		}
		fmt.Fprintf(&pages, "\nExample: %s\n\n%s", escaped(p.Example.title()), p.Example.worked())
	}
	return preface + index.String() + pages.String()
}

const preface = `<!-- Generated from the code: GOLDIE_UPDATE=1 go test ./internal/bugdoc -->

# Bugs

These are the bugs that nabla can name. ` + "`nabla bugs NAME`" + ` prints one, and
[Diagnosis](diagnosis.md) says how they are found.

In the formulas, z is a pre-activation, a = σ(z) its activation, y the target, p a softmax's
output, δ = ∂L/∂z, g the gradient from above, dX = ∂L/∂X, N the number of samples, λ the L2
penalty and ⊙ a product entry by entry. In the examples, samples are rows.

| Name | What goes wrong |
|---|---|
`
