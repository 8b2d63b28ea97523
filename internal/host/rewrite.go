package host

import (
	"regexp"
	"strings"
)

// Each rewrite keeps every line where it was.

const qualifierRun = `(?:\s*(?:volatile|const|__device__|(?:__align__|alignas|__attribute__)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)))*\s*`

var (
	dynamicSharedDeclaration = regexp.MustCompile(`\b(?:extern` + qualifierRun + `__shared__|__shared__` + qualifierRun + `extern)\b[^;{}]*;`)
	dynamicSharedDeclarator  = regexp.MustCompile(`(\w+)(\s*\[\s*\](?:\s*\[[^\]]*\])*)([^,;]*)`)
	externWord               = regexp.MustCompile(`\bextern\b`)
	unrollPragma             = regexp.MustCompile(`(?m)^[ \t]*#pragma (?:no)?unroll\b.*$`)
)

// bindDynamicShared turns "extern __shared__ T x[];" into a reference to the block's dynamic shared memory.
// No macro can do that.
func bindDynamicShared(code string) string {
	if !strings.Contains(code, "__shared__") {
		return code
	}
	return dynamicSharedDeclaration.ReplaceAllStringFunc(code, func(declaration string) string {
		declaration = externWord.ReplaceAllString(declaration, "")
		return dynamicSharedDeclarator.ReplaceAllString(declaration, "(&$1)$2$3 = __gonda_dynamic_shared()")
	})
}

// passByReference spares each thread its own copy of the entry's one parameter, if that is const.
func passByReference(code, entry string) string {
	signature := regexp.MustCompile(`(` + entry + `\s*\(\s*(?:__grid_constant__\s+)?const\s+(?:__grid_constant__\s+)?\w+)(\s+\w+\s*\)\s*\{)`)
	return signature.ReplaceAllString(code, "$1&$2")
}

// dropUnrollPragmas takes preprocessed code, where the pragmas' macros are neither expanded nor defined any more.
func dropUnrollPragmas(code string) string { return unrollPragma.ReplaceAllString(code, "") }
