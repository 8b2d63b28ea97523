package nvidia

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// sourceFile is the name that compilers know every source by. They would take Source.Name for a path.
const sourceFile = "gonda_source.cu"

// CompileFor compiles for an architecture, such as 90 for sm_90. It needs no GPU and no driver.
// Where NVRTC is not installed, the error matches ErrNoNVRTC.
func CompileFor(arch int, source *driver.Source) (*driver.Image, error) {
	texts := slices.Concat([]string{source.Code}, source.Options, source.NameExpressions)
	for name, header := range maps.All(source.Headers) {
		texts = append(texts, name, header)
	}
	if slices.ContainsFunc(texts, func(text string) bool { return strings.ContainsRune(text, 0) }) {
		return nil, errs.New(errs.Value, "compiling %s: the source, a header, a name or an option holds a NUL byte", source.Name)
	}
	if source.Offline {
		return compileOffline(arch, source)
	}
	compiler, err := loadNVRTC()
	if err != nil {
		return nil, err
	}
	return compiler.compile(arch, source)
}

func (d *device) arch() int { return 10*d.properties.Major + d.properties.Minor }

func (d *device) Compile(source *driver.Source) (*driver.Image, error) {
	return CompileFor(d.arch(), source)
}

func (d *device) CompilerID(offline bool) (string, error) {
	if offline {
		path, err := findNVCC()
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("nvcc sm_%d %s", d.arch(), fingerprint(path)), nil
	}
	compiler, err := loadNVRTC()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("nvrtc %s sm_%d %s", compiler.version(), d.arch(), compiler.build), nil
}

// fingerprint tells builds of a file apart without reading it.
func fingerprint(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return path
	}
	return fmt.Sprintf("%s %d %d", path, info.Size(), info.ModTime().UnixNano())
}

// namedCode returns the code under a directive that gives diagnostics its name.
func namedCode(source *driver.Source) string {
	name := strings.Map(func(r rune) rune {
		// Compilers copy the name into PTX, which is ASCII, without quoting it.
		if r > unicode.MaxASCII || unicode.IsControl(r) || strings.ContainsRune(`"\?`, r) {
			return '_'
		}
		return r
	}, cmp.Or(source.Name, sourceFile))
	return "#line 1 \"" + name + "\"\n" + strings.TrimPrefix(source.Code, "\uFEFF") + "\n"
}

// An option is the spellings of a compiler option, long one first.
type option [2]string

var (
	optionArch          = option{"--gpu-architecture", "-arch"}
	optionStandard      = option{"--std", "-std"}
	optionDefaultDevice = option{"--device-as-default-execution-space", "-default-device"}
	optionMinimal       = option{"--minimal", "-minimal"}
	optionPreInclude    = option{"--pre-include", "-include"}
	optionNoCache       = option{"--no-cache", "-no-cache"}
	optionStackLimit    = option{"--modify-stack-limit", "-modify-stack-limit"}
)

func (o option) matches(given string) bool {
	name, _, _ := strings.Cut(strings.TrimSpace(given), "=")
	return slices.Contains(o[:], name)
}

func (o option) in(options []string) bool { return slices.ContainsFunc(options, o.matches) }

// orDefault adds the option, followed by value, unless it is there.
func (o option) orDefault(options []string, value string) []string {
	if o.in(options) {
		return options
	}
	return append(slices.Clip(options), o[0]+value)
}
