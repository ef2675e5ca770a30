// Package quote puts users' text and counts into messages.
package quote

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// limit holds a whole resource ID of usual length, and keeps a pasted file out
// of a Kubernetes condition.
const limit = 300

// Text returns s in quotes, cut short if it is long.
func Text(s string) string {
	start := s[:min(len(s), (limit+1)*utf8.UTFMax)]
	if utf8.RuneCountInString(start) <= limit {
		return strconv.Quote(s)
	}
	const kept = 32
	return strconv.Quote(string([]rune(start)[:kept])) + "..."
}

// IsPrintable reports whether s is free of control characters, line separators and invisible formatting characters.
func IsPrintable(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsGraphic(r) })
}

// EscapeUnprintable replaces each character that [IsPrintable] rejects with its Go escape sequence.
func EscapeUnprintable(s string) string {
	if IsPrintable(s) {
		return s
	}
	var escaped strings.Builder
	for _, r := range s {
		if strconv.IsGraphic(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}

// Clip returns a message of at most limit bytes. It drops the middle of a longer
// one, since a message starts with what is wrong and ends with what to do.
func Clip(message string, limit int) string {
	if len(message) <= limit {
		return message
	}
	const gap = " ... "
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(message[:half], "") + gap + strings.ToValidUTF8(message[len(message)-half:], "")
}

// EncodedLen returns the most bytes that encoding/json writes for s, less the quotes.
func EncodedLen(s string) (n int) {
	for _, r := range s {
		switch {
		case r < ' ' || r == '<' || r == '>' || r == '&' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError:
			n += len(`\u0000`)
		case r == '"' || r == '\\':
			n += 2
		default:
			n += utf8.RuneLen(r)
		}
	}
	return n
}

// Count returns n with its noun, as in "1 instance" and "2 instances".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// List joins items with commas, and with beforeLast before the last one, as in "a, b and c".
func List(items []string, beforeLast string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + beforeLast + items[last]
	}
	return strings.Join(items, "")
}
