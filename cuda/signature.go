package cuda

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
)

// Drivers know only the sizes of a kernel's parameters. Their types come from the compiler, which
// fills a table for each kernel from the templates in probe.cuh.
//
//go:embed probe.cuh
var probeTemplates string

var (
	// kernelDeclaration's first group is set for a template.
	kernelDeclaration = regexp.MustCompile(`(>\s*(?:static\s+)?)?\b__global__\s+void\s+(?:__launch_bounds__\s*\([^()]*\)\s*)?([A-Za-z_]\w*)\s*\(`)
	identifier        = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// A paramType is what is known of a parameter's C++ type.
type paramType struct {
	known bool
	// element is the number that the parameter is, holds a vector of, or points at. It is invalid for other types.
	element                   DType
	vector, pointer, constant bool
	// alignment is that of what a pointer points at, or 0.
	alignment int
}

func decodeParam(word uint64) paramType {
	t := paramType{known: true, vector: word>>16&1 != 0, pointer: word>>17&1 != 0, constant: word>>18&1 != 0, alignment: int(word >> 32)}
	for _, d := range dtype.All {
		if uint64(d.Kind())|uint64(d.Size())<<8 == word&0xffff {
			t.element = d
		}
	}
	return t
}

// likelyKernels guesses which kernels will be asked for, so that one compile serves them all.
func likelyKernels(source *driver.Source) []string {
	names := slices.Clone(source.NameExpressions)
	for _, match := range kernelDeclaration.FindAllStringSubmatch(source.Code, -1) {
		if match[1] == "" && !strings.HasPrefix(match[2], "__") && !slices.Contains(names, match[2]) {
			names = append(names, match[2])
		}
	}
	return names
}

func probeTable(i int) string { return fmt.Sprint("gonda_signature_", i) }

func withProbes(source driver.Source, names []string) *driver.Source {
	var code strings.Builder
	code.WriteString(source.Code + "\n\n#line 1 \"gonda_probe.cuh\"\n" + probeTemplates)
	for i, name := range names {
		name = strings.TrimLeft(name, "&: ")
		if identifier.MatchString(name) {
			fmt.Fprintf(&code, "namespace gonda_absent { int %s(); }\n", name)
		}
		fmt.Fprintf(&code, "typedef decltype(gonda_probe::gonda_describe(&::%s)) %s_t;\n__device__ %[2]s_t %[2]s = {};\n", name, probeTable(i))
	}
	source.Code = code.String()
	return &source
}

// compileProbed returns the module and the parameters of those names that are kernels. Where the
// compiler refuses, it returns no module and no error: the fault may lie in the source or in a name.
func compileProbed(d *device.Device, source *driver.Source, names []string) (*device.Module, map[string][]paramType, error) {
	module, err := d.Compile(withProbes(*source, names))
	if _, refused := errors.AsType[*CompileError](err); refused {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	types, err := readProbes(module, names)
	if err != nil {
		module.Close()
		return nil, nil, err
	}
	return module, types, nil
}

func readProbes(module *device.Module, names []string) (map[string][]paramType, error) {
	// A stream of its own waits for nobody's work.
	s, err := module.Device().NewStream(0, false)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	types := map[string][]paramType{}
	for i, name := range names {
		table, err := module.Global(probeTable(i))
		if err != nil {
			return nil, err
		}
		words := make([]uint64, table.Size()/8)
		if err := Download((*Stream)(s), words, (*Memory)(table).At(0)); err != nil {
			return nil, err
		}
		params := []paramType{}
		for _, word := range words[1:] {
			params = append(params, decodeParam(word))
		}
		if words[0] == 1 {
			types[name] = params
		}
	}
	return types, nil
}
