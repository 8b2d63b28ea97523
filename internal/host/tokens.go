package host

import (
	"maps"
	"slices"
	"strings"
	"text/scanner"
	"unicode"
)

// tokenize splits C++ into words, literals and single punctuation marks, without its comments.
// Go's lexical rules are near enough for that.
func tokenize(code string, visit func(token string, line int)) {
	var s scanner.Scanner
	s.Init(strings.NewReader(code))
	s.Mode = scanner.GoTokens &^ scanner.ScanRawStrings
	s.Error = func(*scanner.Scanner, string) {}
	for s.Scan() != scanner.EOF {
		visit(s.TokenText(), s.Line)
	}
}

func isIdentifier(token string) bool {
	for i, c := range token {
		if c != '_' && !unicode.IsLetter(c) && (i == 0 || !unicode.IsDigit(c)) {
			return false
		}
	}
	return token != ""
}

// identifiers returns the distinct identifiers in code, sorted.
func identifiers(code string) []string {
	seen := map[string]bool{}
	tokenize(code, func(token string, _ int) { seen[token] = true })
	return slices.DeleteFunc(slices.Sorted(maps.Keys(seen)), func(token string) bool { return !isIdentifier(token) })
}

// tokensOutsideDirectives takes preprocessed code, in which each directive is one line.
func tokensOutsideDirectives(code string) []string {
	var tokens []string
	directive := 0
	tokenize(code, func(token string, line int) {
		if token == "#" {
			directive = line
		}
		if line != directive {
			tokens = append(tokens, token)
		}
	})
	return tokens
}

// skipGroup returns the index after the token at i, or after its partner if it opens a bracket.
func skipGroup(tokens []string, i int) int {
	for depth := 0; i < len(tokens); {
		switch tokens[i] {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if i++; depth <= 0 {
			break
		}
	}
	return i
}
