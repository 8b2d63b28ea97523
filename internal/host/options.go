package host

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gonda/gonda/internal/errs"
)

// settings are NVRTC's options as the C++ compiler needs them.
type settings struct {
	standard string
	contract bool
	debug    []string
	// Macros are directives that follow the shim, whose own names they could otherwise replace.
	macros, preIncludes string
	includePaths        []string
}

// ignoredOptions tune GPU code or NVRTC itself. Fast math is among them: it is a licence, not a demand.
var ignoredOptions = strings.Fields(`
	gpu-architecture arch relocatable-device-code rdc device-c dc device-w dw extensible-whole-program ewp
	dopt Ofast-compile Ofc ptxas-options Xptxas maxrregcount extra-device-vectorization split-compile
	use_fast_math ftz prec-sqrt prec-div restrict minimal no-cache modify-stack-limit no-source-include
	device-as-default-execution-space default-device device-int128 builtin-move-forward builtin-initializer-list
	disable-warnings w warning-as-error Werror Wreorder Wno-deprecated-gpu-targets diag-error diag-suppress diag-warn
	display-error-number err-no no-display-error-number no-err-no brief-diagnostics brief-diag optimization-info opt-info
	pch pch-dir pch-verbose pch-messages frandom-seed`)

var valuedOptions = strings.Fields("D define-macro U undefine-macro I include-path include pre-include std fmad")

// splitOption takes "--name=value", "-name value" and "-Dvalue" apart.
func splitOption(option string) (name, value string) {
	name = strings.TrimPrefix(strings.TrimPrefix(option, "-"), "-")
	if len(option) > 2 && strings.Contains("DUI", option[1:2]) {
		return name[:1], strings.TrimLeft(name[1:], " =")
	}
	if i := strings.IndexAny(name, " ="); i >= 0 {
		return name[:i], strings.TrimSpace(name[i+1:])
	}
	return name, ""
}

func parseOptions(options []string) (*settings, error) {
	s := &settings{standard: "c++17", contract: true}
	for i := 0; i < len(options); i++ {
		option := strings.TrimSpace(options[i])
		name, value := splitOption(option)
		takesValue := slices.Contains(valuedOptions, name)
		if takesValue && value == "" && i+1 < len(options) {
			i++
			value = options[i]
		}
		wellFormed := strings.HasPrefix(option, "-") && !strings.ContainsAny(value, "\r\n") && (value != "" || !takesValue)
		if !wellFormed || !s.apply(name, value) {
			return nil, errs.New(errs.Value, "unknown or malformed compiler option %q", option)
		}
	}
	return s, nil
}

func (s *settings) apply(name, value string) (ok bool) {
	switch name {
	case "D", "define-macro":
		macro, body, hasBody := strings.Cut(value, "=")
		if !hasBody {
			body = "1"
		}
		s.macros += fmt.Sprintf("#define %s %s\n\n", macro, body)
	case "U", "undefine-macro":
		s.macros += fmt.Sprintf("#undef %s\n\n", value)
	case "I", "include-path":
		// An absolute path cannot be taken for an option or a response file.
		path, err := filepath.Abs(value)
		s.includePaths = append(s.includePaths, "-I"+path)
		return err == nil
	case "include", "pre-include":
		s.preIncludes += `#include "` + value + "\"\n"
		return !strings.Contains(value, `"`)
	case "std":
		// The shim needs C++17, which accepts the older dialects' code.
		if s.standard = "c++17"; value == "c++20" {
			s.standard = value
		}
		return slices.Contains([]string{"c++03", "c++11", "c++14", "c++17", "c++20"}, value)
	case "fmad":
		s.contract = value == "true"
		return s.contract || value == "false"
	case "G", "device-debug":
		s.debug = []string{"-g", "-O0"}
	case "lineinfo", "generate-line-info":
		if s.debug == nil {
			s.debug = []string{"-g1"}
		}
	default:
		return slices.Contains(ignoredOptions, name)
	}
	return true
}

func (s *settings) flags() []string {
	contraction := []string{"-ffp-contract=off"}
	if s.contract {
		contraction = []string{"-ffp-contract=fast", "-D__GONDA_CONTRACT"}
	}
	return slices.Concat([]string{"-std=" + s.standard}, contraction, s.debug, s.includePaths)
}
