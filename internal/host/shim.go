package host

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

//go:embed shim
var shimFiles embed.FS

func shimFile(name string) string {
	text, _ := shimFiles.ReadFile("shim/" + name) // it is embedded
	return string(text)
}

func shimDigest() []byte {
	digest := sha256.New()
	entries, _ := fs.ReadDir(shimFiles, "shim")
	for _, entry := range entries {
		digest.Write([]byte(shimFile(entry.Name())))
	}
	return digest.Sum(nil)
}

// A section is a part of the shim that is compiled only for the sources that mention it. It starts at a line
// "//@ name prefix*", which lists the identifiers that call for it, and may use the sections before it.
type section struct {
	triggers, mentions []string
	text               string
}

var sections = sync.OnceValue(func() []section {
	var all []section
	for _, file := range []string{"library.h", "vectors.h", "fibers.h", "memory.h", "math.h", "intrinsics.h", "texture.h"} {
		for _, part := range strings.Split(shimFile(file), "\n//@ ")[1:] {
			triggers, text, _ := strings.Cut(part, "\n")
			all = append(all, section{strings.Fields(triggers), identifiers(text), text + "\n"})
		}
	}
	return all
})

// calledFor takes sorted identifiers.
func (s *section) calledFor(mentions []string) bool {
	return slices.ContainsFunc(s.triggers, func(trigger string) bool {
		prefix, open := strings.CutSuffix(trigger, "*")
		i, found := slices.BinarySearch(mentions, prefix)
		return found || open && i < len(mentions) && strings.HasPrefix(mentions[i], prefix)
	})
}

// declarations returns the parts of the shim that code needs.
func declarations(code string) string {
	needs := [][]string{identifiers(code)}
	var chosen []string
	fibers := false
	for _, s := range slices.Backward(sections()) {
		if slices.ContainsFunc(needs, s.calledFor) {
			chosen, needs = append(chosen, s.text), append(needs, s.mentions)
			fibers = fibers || s.triggers[0] == "__gonda_fibers"
		}
	}
	slices.Reverse(chosen)
	return lineDirective("<built-in>") + fmt.Sprintf("#define __GONDA_FIBERS %t\n", fibers) +
		shimFile("switch_"+runtime.GOARCH+".h") + shimFile("core.h") + strings.Join(chosen, "")
}

// keptQualifiers defines each macro of qualifiers.h as itself, so that it survives preprocessing but is defined.
var keptQualifiers = sync.OnceValue(func() string {
	return regexp.MustCompile(`(?m)^#define (\w+).*$`).ReplaceAllString(shimFile("qualifiers.h"), "#define $1 $1")
})

// lineDirective names the text that follows in diagnostics.
func lineDirective(name string) string {
	var quoted strings.Builder
	for _, c := range []byte(name) {
		if c < ' ' || c == '"' || c == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, c)
		} else {
			quoted.WriteByte(c)
		}
	}
	return "\n\n#line 1 \"" + quoted.String() + "\"\n"
}
