//go:build linux

package nvidia

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

var (
	//go:embed abi.go
	abiSource string
	//go:embed bindings_gen.go
	bindingsSource string
)

var abiStructs = []reflect.Type{
	reflect.TypeFor[ipcHandle](), reflect.TypeFor[launchConfig](), reflect.TypeFor[launchAttribute](),
	reflect.TypeFor[updateOutcome](), reflect.TypeFor[arrayDescription](), reflect.TypeFor[resourceDescription](),
	reflect.TypeFor[textureDescription](), reflect.TypeFor[copy3D](),
}

const abiPrologue = `
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <tuple>
template <class> struct Signature;
template <class R, class... A> struct Signature<R(A...)> {
	using Result = R;
	static constexpr int count = sizeof...(A);
	template <int i> using Param = std::tuple_element_t<i, std::tuple<A...>>;
};
// A void pointer may point at anything.
template <class P, int size> constexpr bool pointsAt = [] {
	using T = std::remove_pointer_t<P>;
	if constexpr (std::is_void_v<T>) return true; else return std::is_pointer_v<P> && sizeof(T) == size;
}();
// Headers add overloads for C++.
#undef __cplusplus
`

// TestABI has a C++ compiler check every constant, struct and signature against NVIDIA's headers.
func TestABI(t *testing.T) {
	includes := below(slices.Concat(chosenRoots(), defaultRoots()), "include", "targets/*/include")
	args := []string{"-std=c++17", "-fsyntax-only", "-w", "-x", "c++", "-"}
	for _, folder := range includes {
		args = append(args, "-idirafter", folder)
	}
	for _, lib := range []struct {
		header, constants string
		symbols           []symbol
	}{
		{"cuda.h", `CU_\w+|CUDA_(?:SUCCESS|ERROR|GRAPH)\w*`, cudaSymbols[:]},
		{"nvrtc.h", `NVRTC_\w+`, nvrtcSymbols[:]},
		{"cublas_v2.h", `CUBLAS_\w+|CUDA_[RC]_\w+|M\w+OR_VERSION|PATCH_LEVEL`, cublasSymbols[:]},
		{"cusolverDn.h", `CUSOLVER_\w+`, cusolverSymbols[:]},
		{"cufftXt.h", `CUFFT_\w+`, cufftSymbols[:]},
		{"nccl.h", `nccl\S+|NCCL_\S+`, ncclSymbols[:]},
		{"nvtx3/nvToolsExt.h", `NVTX_\w+`, nvtxSymbols[:]},
	} {
		t.Run(lib.header, func(t *testing.T) {
			if len(below(includes, lib.header)) == 0 {
				need(t, notFound(lib.header, includes, installToolkit))
			}
			code := abiPrologue + "#include <" + lib.header + ">\n" + constantChecks(lib.constants) + signatureChecks(t, lib.symbols)
			if lib.header == "cuda.h" {
				for _, s := range abiStructs {
					name := s.Field(0).Tag.Get("c")
					code += fmt.Sprintf("static_assert(sizeof(%s) == %d);\n", name, s.Size()) + fieldChecks(name, s, "", 0)
				}
			}
			if lib.header == "nccl.h" {
				// Some releases include C's assert.h, whose macro C++ cannot use.
				code = strings.Replace(code, "<nccl.h>\n", "<nccl.h>\n#undef static_assert\n", 1) + ncclStructChecks()
			}
			compiler := exec.Command("c++", args...)
			compiler.Stdin = strings.NewReader(code)
			output, err := compiler.CombinedOutput()
			require.NoError(t, err, "%s", output)
		})
	}
}

func constantChecks(names string) string {
	var checks strings.Builder
	for _, match := range regexp.MustCompile(`(?m)= (\S+) +// (`+names+`)$`).FindAllStringSubmatch(abiSource, -1) {
		value, name := match[1], match[2]
		check := fmt.Sprintf("static_assert(%s == %s);\n", name, value)
		if name == "CU_STREAM_LEGACY" || name == "CU_STREAM_PER_THREAD" { // casts to a pointer, which are not constant
			check = "#define CUstream long\n" + check + "#undef CUstream\n"
		}
		if name == "CUDA_ERROR_CONTAINED" || name == "CUDA_ERROR_TENSOR_MEMORY_LEAK" || name == "CUDA_ERROR_EXTERNAL_DEVICE" {
			check = "#if CUDA_VERSION >= 13000\n" + check + "#endif\n"
		}
		checks.WriteString(check)
	}
	return checks.String()
}

func fieldChecks(name string, s reflect.Type, prefix string, base uintptr) (checks string) {
	for field := range s.Fields() {
		member := prefix + field.Tag.Get("c")
		switch {
		case field.Name == "_":
		case field.Type.Kind() == reflect.Struct:
			checks += fieldChecks(name, field.Type, member, field.Offset)
		default:
			element := field.Type
			if element.Kind() == reflect.Array {
				element = element.Elem()
			}
			checks += fmt.Sprintf("static_assert(offsetof(%[1]s, %[2]s) == %[3]d && sizeof(std::remove_extent_t<decltype(%[1]s{}.%[2]s)>) == %[4]d);\n",
				name, member, base+field.Offset, element.Size())
		}
	}
	return checks
}

func sizeOf(t *testing.T, goType string) uintptr {
	for _, s := range slices.Concat(abiStructs, ncclStructs) {
		if s.Name() == goType {
			return s.Size()
		}
	}
	switch {
	case goType == "byte":
		return 1
	case slices.Contains([]string{"int32", "uint32", "float32", "result", "nvrtcResult", "blasStatus", "solverStatus", "fftResult", "commResult"}, goType):
		return 4
	case goType[0] != '*':
		require.Contains(t, []string{"int", "uint64", "uintptr", "devicePtr", "cText", "unsafe.Pointer"}, goType)
	}
	return unsafe.Sizeof(uintptr(0))
}

var (
	precisionLetter = regexp.MustCompile(`^(cublas|cusolverDn)[SDCZ]`)
	// libcuda takes device addresses as integers.
	driverFunction = regexp.MustCompile(`^cu[A-Z]`)
)

func signatureChecks(t *testing.T, symbols []symbol) (checks string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", bindingsSource, 0)
	require.NoError(t, err)
	wrappers := map[string]*ast.FuncType{}
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok {
			wrappers[f.Name.Name] = f.Type
		}
	}
	for _, s := range symbols {
		if strings.HasPrefix(s.name, "cuProfiler") { // declared in another package's header
			continue
		}
		if s.name != "cuEventElapsedTime" {
			checks += fmt.Sprintf("#ifdef %[1]s\n#error %[1]s has been replaced by a newer ABI\n#endif\n", s.name)
		}
		name := strings.NewReplacer("_v2", "", "_", "", "ungqr", "orgqr", "heev", "syev").Replace(s.name)
		wrapper, plain := wrappers[name]
		if !plain {
			wrapper = wrappers[precisionLetter.ReplaceAllString(name, "${1}T")]
		}
		params := wrapper.Params.List
		if !plain {
			params = params[1:]
		}
		signature := "Signature<decltype(" + s.name + ")>"
		conditions := []string{fmt.Sprintf("%s::count == %d", signature, len(params))}
		if wrapper.Results != nil {
			conditions = append(conditions, fmt.Sprintf("sizeof(%s::Result) == %d", signature, sizeOf(t, types.ExprString(wrapper.Results.List[0].Type))))
		}
		for i, field := range params {
			param, goType := fmt.Sprintf("%s::Param<%d>", signature, i), types.ExprString(field.Type)
			conditions = append(conditions, fmt.Sprintf("sizeof(%[1]s) == %[2]d && !std::is_floating_point_v<%[1]s>", param, sizeOf(t, goType)))
			if goType == "devicePtr" && !driverFunction.MatchString(s.name) {
				conditions = append(conditions, fmt.Sprintf("std::is_pointer_v<%s>", param))
			}
			if goType == "int" {
				conditions = append(conditions, fmt.Sprintf("std::is_integral_v<%s>", param))
			}
			if target, ok := strings.CutPrefix(goType, "*"); ok && target != "commConfig" { // which holds its own size
				conditions = append(conditions, fmt.Sprintf("pointsAt<%s, %d>", param, sizeOf(t, target)))
			}
		}
		check := "static_assert(" + strings.Join(conditions, ");\nstatic_assert(") + ");\n"
		if s.optional {
			check = "#if CUSOLVER_VERSION >= 11701\n" + check + "#endif\n"
		}
		checks += check
	}
	return checks
}

// TestLibrariesExportEverySymbol uses the toolkit's stand-in for libcuda, so that it needs no driver.
func TestLibrariesExportEverySymbol(t *testing.T) {
	t.Run("libcuda", func(t *testing.T) {
		if _, err := loadDriver(); err == nil {
			return
		}
		kit, err := findToolkit("")
		need(t, err)
		stub := library{files: []string{"libcuda.so"}, symbols: slices.Clone(cudaSymbols[:])}
		_, err = stub.load(below([]string{kit.root}, "lib*/stubs", "targets/*/lib/stubs"))
		need(t, err)
	})
	for _, c := range New().Components() {
		if slices.Contains([]string{"NVRTC", "cuBLAS", "cuSOLVER", "cuFFT"}, c.Name) {
			t.Run(c.Name, func(t *testing.T) {
				need(t, c.Err)
				require.Regexp(t, `^1[123]\.\d`, c.Version)
				require.FileExists(t, c.Path)
			})
		}
	}
}
