package nodetest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
)

// Hostile is text that would do harm if it ever became code or structure.
var Hostile = []string{
	"it's $HOME `touch pwned` $(touch pwned) <a&b>", "\nCAPTF_EOF\ntouch pwned\n", "CAPTF_EOF", "\\", "%s %n", "'", "\"",
	"\n--=_captf\n", "\n--=_captf--\n", "{{ jinja }}", "é — 日本 🚀", "\u0081\u0088", "\r\n", "=3D=\n", " \t",
}

// Text generates any UTF-8, much of it hostile.
func Text() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.SampledFrom(Hostile), rapid.String(), rapid.StringMatching(`[a-z =]{60,90}\n?`))
	return rapid.Map(rapid.SliceOfN(piece, 0, 8), func(pieces []string) string { return strings.Join(pieces, "") })
}

const namePattern = `[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?`

// Taints generates valid taints with distinct pairs of key and effect. Some keys are
// frequent, and prefixes of each other, so that two generated lists overlap.
func Taints() *rapid.Generator[[]bootstrap.Taint] {
	key := rapid.OneOf(
		rapid.SampledFrom([]string{"a", "a.b", "b", "a/b"}),
		rapid.StringMatching(`(example\.com/)?`+namePattern),
	)
	effect := rapid.SampledFrom(
		[]bootstrap.TaintEffect{bootstrap.NoSchedule, bootstrap.PreferNoSchedule, bootstrap.NoExecute},
	)
	value := rapid.StringMatching("(" + namePattern + ")?")
	taint := rapid.Custom(func(t *rapid.T) bootstrap.Taint {
		return bootstrap.Taint{Key: key.Draw(t, "key"), Value: value.Draw(t, "value"), Effect: effect.Draw(t, "effect")}
	})
	return rapid.SliceOfNDistinct(taint, 0, 4, func(t bootstrap.Taint) string { return t.Key + ":" + string(t.Effect) })
}

// Labels generates valid labels that a kubelet may set.
func Labels() *rapid.Generator[map[string]string] {
	key := rapid.StringMatching(`((example\.com|node\.kubernetes\.io)/)?` + namePattern)
	return rapid.MapOfN(key, rapid.StringMatching("("+namePattern+")?"), 0, 5)
}

// AzureJSON generates valid content for azure.json.
func AzureJSON() *rapid.Generator[[]byte] {
	return rapid.Map(rapid.MapOfN(Text(), Text(), 0, 3), func(config map[string]string) []byte {
		text, _ := json.MarshalIndent(config, "", "") // strings always encode
		return append(text, '\n')
	})
}

// CloudConfig returns a cloud-config of exactly size bytes, of which about the
// given percentage is certificates and the rest configuration. Certificates are
// random bytes in base64, which is the worst case for real ones.
func CloudConfig(size, certificatePercent int) []byte {
	random := rand.NewChaCha8([32]byte{})
	words := strings.Fields("kubelet containerd registry mirror endpoint timeout limit memory network policy audit sysctl max user enable path")
	word := func() string { return words[random.Uint64()%uint64(len(words))] }

	const indent = "    "
	out := []byte("#cloud-config\nwrite_files:\n")
	for n, certificates := 0, 0; ; n++ {
		file := fmt.Appendf(nil, "- path: /etc/demo/%s-%d\n  permissions: '0644'\n  content: |\n", word(), n)
		if certificates*100 <= len(out)*certificatePercent && certificatePercent > 0 {
			file = append(file, indent+"-----BEGIN CERTIFICATE-----\n"...)
			for range 18 {
				var line [48]byte
				_, _ = random.Read(line[:]) // it cannot fail
				file = append(base64.StdEncoding.AppendEncode(append(file, indent...), line[:]), '\n')
			}
			file = append(file, indent+"-----END CERTIFICATE-----\n"...)
			certificates += len(file)
		} else {
			for range 30 {
				file = fmt.Appendf(file, "%s%s.%s_%s = %d\n", indent, word(), word(), word(), random.Uint64()%1000)
			}
		}
		if out = append(out, file...); len(out) >= size {
			return out[:size]
		}
	}
}
