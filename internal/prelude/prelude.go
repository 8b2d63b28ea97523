// Package prelude holds the CUDA C that generated kernels build on, and picks the part a kernel needs.
//
// Each .cuh file in this folder says when it is needed, in lines of the form
//
//	// When: name name ...
//
// It is included if the code, or another included file, mentions at least one name from each such
// line. It comes after the files that its own text needs, so files must not need one another in a
// circle. Include guards are added here. The files are C++11 that includes no header, and compile
// both with NVRTC and for the host driver, where __CUDA_ARCH__ is undefined.
package prelude

import (
	"embed"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed *.cuh
var sources embed.FS

// For returns the source to put before code so that the names it mentions are defined.
func For(code string) string {
	lib := load()
	return join(lib.triggered(lib.conditionsMet(code)))
}

// Headers returns the text of the headers that kernels written for CuPy include, by name.
func Headers() map[string]string { return maps.Clone(headers()) }

var headers = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"cupy/complex.cuh": For("thrust"),
		"cupy/float16.cuh": For("float16"),
		"cupy/carray.cuh":  For("CArray CIndexer CUPY_FOR M_PI _floor_divide atomicAdd float16 thrust"),
	}
})

type file struct {
	name, text string
	conditions []int // one for each When line
	meets      []int // the conditions that its own text meets
}

type library struct {
	files      []*file          // each after those it needs
	conditions int              // When lines in all
	byName     map[string][]int // the conditions that list a name
}

var load = sync.OnceValue(func() *library {
	when := regexp.MustCompile(`(?m)^// When:(.*)`)
	lib := &library{byName: map[string][]int{}}
	entries, _ := sources.ReadDir(".") // reading embedded files cannot fail
	for _, entry := range entries {
		source, _ := sources.ReadFile(entry.Name())
		f := &file{name: entry.Name(), text: guarded(entry.Name(), string(source))}
		for _, line := range when.FindAllSubmatch(source, -1) {
			for name := range strings.FieldsSeq(string(line[1])) {
				lib.byName[name] = append(lib.byName[name], lib.conditions)
			}
			f.conditions = append(f.conditions, lib.conditions)
			lib.conditions++
		}
		lib.files = append(lib.files, f)
	}
	for _, f := range lib.files {
		f.meets = lib.conditionsMet(f.text)
	}
	lib.sort()
	return lib
})

// guarded strips a file of its comments and blank lines, and makes including it twice harmless.
func guarded(name, source string) string {
	guard := "GONDA_" + strings.ToUpper(strings.ReplaceAll(name, ".", "_"))
	var text strings.Builder
	text.WriteString("#ifndef " + guard + "\n#define " + guard + "\n")
	for line := range strings.Lines(source) {
		line, _, _ = strings.Cut(line, "//")
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			text.WriteString(line + "\n")
		}
	}
	text.WriteString("#endif\n")
	return text.String()
}

func (lib *library) sort() {
	var sorted []*file
	seen := map[*file]bool{}
	var visit func([]*file)
	visit = func(files []*file) {
		for _, f := range files {
			if !seen[f] {
				seen[f] = true
				visit(lib.triggered(f.meets))
				sorted = append(sorted, f)
			}
		}
	}
	visit(lib.files)
	lib.files = sorted
}

func (lib *library) conditionsMet(code string) []int {
	var met []int
	for name := range strings.FieldsFuncSeq(code, endsIdentifier) {
		for _, condition := range lib.byName[name] {
			if !slices.Contains(met, condition) {
				met = append(met, condition)
			}
		}
	}
	return met
}

func endsIdentifier(c rune) bool {
	return c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9')
}

// triggered returns, in order, the files that these conditions bring in directly or through others.
func (lib *library) triggered(conditions []int) []*file {
	met := make([]bool, lib.conditions)
	unmet := func(condition int) bool { return !met[condition] }
	for {
		for _, condition := range conditions {
			met[condition] = true
		}
		var files []*file
		conditions = nil
		for _, f := range lib.files {
			if !slices.ContainsFunc(f.conditions, unmet) {
				files = append(files, f)
				conditions = append(conditions, f.meets...)
			}
		}
		if !slices.ContainsFunc(conditions, unmet) {
			return files
		}
	}
}

func join(files []*file) string {
	texts := make([]string, len(files))
	for i, f := range files {
		texts[i] = f.text
	}
	return strings.Join(texts, "")
}
