package host

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An export is a kernel or variable that a module offers by name.
type export struct {
	name string
	// expression denotes it in C++.
	expression string
	maxThreads int
}

// A sourceScanner finds what CUDA would let a caller look up by its plain name: extern "C" kernels, and device
// variables that are global or extern "C". It reads preprocessed code, and only its outermost declarations.
type sourceScanner struct {
	exports []export
	// cLinkage holds the names declared extern "C", which a later definition need not repeat.
	cLinkage map[string]bool
}

func findExports(preprocessed string) []export {
	s := sourceScanner{cLinkage: map[string]bool{}}
	s.scanScope(tokensOutsideDirectives(preprocessed), "::", false)
	return s.exports
}

func (s *sourceScanner) scanScope(tokens []string, scope string, externC bool) {
	for len(tokens) > 0 {
		open, end := endOfDeclaration(tokens)
		head := tokens[:open]
		switch {
		case open == end || open+1 == end:
			s.scanDeclaration(tokens[:end], scope, externC)
		case slices.Contains(head, "namespace"):
			inner := scope
			if name := head[slices.Index(head, "namespace")+1:]; len(name) > 0 {
				inner += strings.Join(name, "") + "::"
			}
			s.scanScope(tokens[open+1:end-1], inner, externC)
		case len(head) == 2 && head[0] == "extern":
			s.scanScope(tokens[open+1:end-1], scope, head[1] == `"C"`)
		default:
			s.scanDeclaration(tokens[:end], scope, externC)
		}
		tokens = tokens[end:]
	}
}

var attributeWords = []string{"__attribute__", "alignas", "decltype", "__launch_bounds__", "asm"}

// endOfDeclaration returns where the first declaration ends, and where its body opens. Without one, they are equal.
func endOfDeclaration(tokens []string) (open, end int) {
	// A constructor's "member{value}" is taken for its body, which leaves the rest to start a declaration.
	hasBody, assigned := tokens[0] == "{" || tokens[0] == ",", false
	for i := 0; i < len(tokens); i = skipGroup(tokens, i) {
		switch tokens[i] {
		case ";":
			return i + 1, i + 1
		case "namespace", "operator", "template":
			// An "=" after these is no initializer.
			return skipToBody(tokens, i)
		case "=":
			assigned = true
		case "(":
			hasBody = hasBody || i > 0 && !slices.Contains(attributeWords, tokens[i-1])
		case "{":
			if hasBody && !assigned || i == 2 && tokens[0] == "extern" {
				return i, skipGroup(tokens, i)
			}
		}
	}
	return len(tokens), len(tokens)
}

func skipToBody(tokens []string, i int) (open, end int) {
	for i < len(tokens) && tokens[i] != ";" && tokens[i] != "{" {
		i = skipGroup(tokens, i)
	}
	return i, skipGroup(tokens, i)
}

func (s *sourceScanner) scanDeclaration(tokens []string, scope string, externC bool) {
	var words []string // with each bracketed group reduced to its opening
	for i := 0; i < len(tokens); i = skipGroup(tokens, i) {
		if slices.Contains(attributeWords, tokens[i]) {
			i++
		} else {
			words = append(words, tokens[i])
		}
	}
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(wanted, w) })
	}
	externC = (externC || has(`"C"`)) && !has(`"C++"`)
	switch {
	case has("template", "operator", "typedef", "using", "__shared__"):
	case has("__global__"):
		if open := slices.Index(words, "("); open > 0 {
			name := words[open-1]
			s.cLinkage[scope+name] = s.cLinkage[scope+name] || externC
			if s.cLinkage[scope+name] && has("{") {
				s.add(export{name, scope + name, launchBound(strings.Join(tokens, " "))})
			}
		}
	case has("__device__", "__constant__", "__managed__") && (externC || scope == "::"):
		if !has("extern") || has("=", "{") {
			for _, name := range variableNames(words) {
				s.add(export{name: name, expression: scope + name})
			}
		}
	}
}

var literalLaunchBound = regexp.MustCompile(`__launch_bounds__\s*\(\s*([1-9]\d{0,3})\s*[,)]`)

// launchBound returns the most threads that a kernel's blocks may have. It understands only a plain number.
func launchBound(kernel string) int {
	match := literalLaunchBound.FindStringSubmatch(kernel)
	if match == nil {
		return maxThreads
	}
	bound, _ := strconv.Atoi(match[1])
	return min(bound, maxThreads)
}

func (s *sourceScanner) add(e export) {
	if isIdentifier(e.name) && !slices.ContainsFunc(s.exports, func(other export) bool { return other.name == e.name }) {
		s.exports = append(s.exports, e)
	}
}

// variableNames returns the names that a declaration's words declare. It stops at anything that may be a function.
func variableNames(words []string) []string {
	var names []string
	angles, initializer := 0, false
	for i := 1; i < len(words); i++ {
		word, previous := words[i], words[i-1]
		switch {
		case word == "<" && isIdentifier(previous):
			angles++
		case word == ">" && angles > 0:
			angles--
		case angles > 0:
		case initializer:
			initializer = word != ","
		case word == "(":
			return names
		case strings.Contains("[={,;", word) && isIdentifier(previous) && i > 2:
			isType := slices.ContainsFunc(words[i-2:i], func(w string) bool {
				return slices.Contains([]string{"struct", "class", "union", "enum", ":"}, w)
			})
			if !isType {
				names = append(names, previous)
				initializer = word != ","
			}
		}
	}
	return names
}
