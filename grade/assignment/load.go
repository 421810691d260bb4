package assignment

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load returns the built-in assignment of that name, or else reads the file
// at that path, or assignment.toml in the folder there.
func Load(nameOrPath string) (*Assignment, error) {
	var names []string
	for _, a := range Builtins() {
		if a.Name == nameOrPath {
			return a, nil
		}
		names = append(names, a.Name)
	}
	info, err := os.Stat(nameOrPath)
	if err != nil {
		slices.Sort(names)
		return nil, fmt.Errorf("no assignment %q: give a .toml file, or one of %s", nameOrPath, strings.Join(names, ", "))
	}
	if info.IsDir() {
		nameOrPath = filepath.Join(nameOrPath, "assignment.toml")
	}
	a, err := read(os.DirFS(filepath.Dir(nameOrPath)), filepath.Base(nameOrPath))
	if err == nil {
		err = a.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return a, nil
}

// read decodes an assignment and the files that it names.
func read(fsys fs.FS, file string) (*Assignment, error) {
	text, err := readText(fsys, file)
	if err != nil {
		return nil, err
	}
	var version struct{ Format int }
	if toml.Unmarshal(text, &version) == nil && version.Format != Format {
		return nil, fmt.Errorf("this nabla reads assignments that begin with format = %d, and this one has %d", Format, version.Format)
	}
	a := &Assignment{Name: strings.TrimSuffix(path.Base(file), ".toml"), Feedback: Everything, Files: map[string]string{}}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(a); err != nil {
		return nil, explain(err)
	}
	for _, name := range append(slices.Collect(maps.Values(a.Modules)), a.Adapter, a.Starter, a.Solution) {
		if name == "" {
			continue
		}
		text, err := readText(fsys, path.Join(path.Dir(file), name))
		if err != nil {
			return nil, fmt.Errorf("it names %s, which must be in its own folder: %w", name, err)
		}
		a.Files[name] = string(text)
	}
	return a, nil
}

func readText(fsys fs.FS, name string) ([]byte, error) {
	raw, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}

// explain adds the line, which the decoder's errors keep to themselves.
func explain(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: unknown key %s", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}
