package nvidia

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

var nvccRelease = regexp.MustCompile(`, V([\d.]+)`)

func nvccVersion(path string) (string, error) {
	output, err := exec.Command(path, "--version").Output()
	if match := nvccRelease.FindSubmatch(output); match != nil {
		return string(match[1]), nil
	}
	return "", errors.Join(fmt.Errorf("%s does not tell its version; %s", path, installToolkit), err)
}

// compileOffline runs nvcc. It has no way to make functions device functions by default.
func compileOffline(arch int, source *driver.Source) (*driver.Image, error) {
	nvcc, err := findNVCC()
	if err != nil {
		return nil, err
	}
	options, macros, err := nvccOptions(source.Options)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "gonda-nvcc-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	include, input := filepath.Join(folder, "include"), filepath.Join(folder, sourceFile)
	stem := strings.TrimSuffix(input, ".cu")
	if err := writeHeaders(include, source.Headers); err != nil {
		return nil, err
	}
	code := macros + namedCode(source) + nameProbes(source.NameExpressions)
	if err := os.WriteFile(input, []byte(code), 0o600); err != nil {
		return nil, err
	}

	options = optionStandard.orDefault(optionArch.orDefault(options, fmt.Sprint("=sm_", arch)), "=c++17")
	options = append([]string{"--cubin", "--keep", "--keep-dir", folder, "-I", include, "-o", stem + ".cubin", input}, options...)
	output, err := exec.Command(nvcc, options...).CombinedOutput()
	image := &driver.Image{Log: strings.TrimSpace(string(output))}
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return nil, &driver.CompileError{Name: source.Name, Log: image.Log}
	} else if err != nil {
		return nil, fmt.Errorf("running nvcc: %w", err)
	}
	if image.Binary, err = os.ReadFile(stem + ".cubin"); err != nil {
		return nil, fmt.Errorf("reading nvcc's output: %w", err)
	}
	if image.Symbols, err = readNameProbes(stem+".ptx", source.NameExpressions); err != nil {
		return nil, err
	}
	return image, nil
}

var macroOption = regexp.MustCompile(`^\s*(?:(-D|--define-macro)|-U|--undefine-macro)[= ]*(.*)$`)

// nvccOptions converts NVRTC's options. nvcc hands its own to a shell, so macros, which may hold any
// text, become directives, and the rest may hold nothing that a shell would act on.
func nvccOptions(given []string) (options []string, macros string, err error) {
	for i := 0; i < len(given); i++ {
		match := macroOption.FindStringSubmatch(given[i])
		switch {
		case match != nil:
			macro := match[2]
			if macro == "" && i+1 < len(given) {
				i++
				macro = given[i]
			}
			macros += macroDirective(macro, match[1] != "")
		case optionDefaultDevice.matches(given[i]):
		case strings.ContainsAny(filepath.ToSlash(given[i]), "$`\"'\\;&|<>\n"):
			return nil, "", errs.New(errs.Value, "nvcc cannot be given the option %q: a shell would interpret it", given[i])
		default:
			options = append(options, given[i])
		}
	}
	return options, macros, nil
}

func macroDirective(macro string, define bool) string {
	macro, _, _ = strings.Cut(macro, "\n")
	if !define {
		return "#undef " + macro + "\n"
	}
	name, value, given := strings.Cut(macro, "=")
	if !given {
		value = "1"
	}
	return "#define " + name + " " + value + "\n\n"
}

func writeHeaders(folder string, headers map[string]string) error {
	for name, text := range headers {
		if !filepath.IsLocal(name) {
			return errs.New(errs.Value, "nvcc needs header names that are relative paths, not %q", name)
		}
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// nameProbes takes the address of each expression. That instantiates templates, and shows their symbols in the PTX.
func nameProbes(expressions []string) string {
	var probes strings.Builder
	for i, expression := range expressions {
		fmt.Fprintf(&probes, "__device__ const void* gonda_name_%d = (const void*)&%s;\n", i, strings.TrimLeft(expression, "& "))
	}
	return probes.String()
}

func readNameProbes(ptxFile string, expressions []string) (map[string]string, error) {
	symbols := map[string]string{}
	if len(expressions) == 0 {
		return symbols, nil
	}
	ptx, err := os.ReadFile(ptxFile)
	if err != nil {
		return nil, fmt.Errorf("reading nvcc's PTX: %w", err)
	}
	for i, expression := range expressions {
		match := regexp.MustCompile(fmt.Sprintf(`\bgonda_name_%d = (?:generic\()?([\w$]+)`, i)).FindSubmatch(ptx)
		if match == nil {
			return nil, errs.New(errs.Value, "%q is not a kernel or a global", expression)
		}
		symbols[expression] = string(match[1])
	}
	return symbols, nil
}
