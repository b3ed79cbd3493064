package catalog

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes lets a catalog be stored as one document.
const maxFileBytes = 8 << 20

// maxTextBytes is the most that such a file can take in UTF-8, if it was saved in UTF-16.
const maxTextBytes = maxFileBytes / 2 * 3

//go:embed default.yaml
var builtIn []byte

// Read loads a catalog file, or the built-in catalog if path is empty, and returns its text as
// UTF-8 too. The error for a faulty file is an [*Error].
func Read(path string) (*Catalog, []byte, error) { return new(loader).read(path) }

func (l *loader) read(path string) (*Catalog, []byte, error) {
	if path == "" {
		return l.load("", builtIn, maxFileBytes)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, fmt.Errorf("read the catalog: %w", err)
	}
	defer file.Close()
	saved, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, nil, fmt.Errorf("read the catalog: %w", err)
	}
	return l.load(path, saved, maxFileBytes)
}

// Parse checks a catalog and fills in its defaults. The error for a faulty one is an [*Error].
func Parse(text []byte) (*Catalog, error) {
	c, _, err := new(loader).load("", text, maxFileBytes)
	return c, err
}

// ParseStored is Parse for the text that Read returned, which may be longer than its file.
func ParseStored(text []byte) (*Catalog, error) {
	c, _, err := new(loader).load("", text, maxTextBytes)
	return c, err
}

func (l *loader) load(path string, saved []byte, limit int) (*Catalog, []byte, error) {
	var c *Catalog
	text := l.decode(saved, limit)
	if root := l.document(text); root != nil {
		c = l.catalog(value{loader: l, node: root, line: root.Line})
	}
	if len(l.problems) > 0 {
		return nil, nil, l.error(path)
	}
	// Zero fields are left out so that a release which adds one keeps the hashes of old catalogs.
	content, err := json.Marshal(c, json.Deterministic(true), json.OmitZeroStructFields(true))
	if err != nil {
		return nil, nil, fmt.Errorf("hash the catalog: %w", err)
	}
	sum := sha256.Sum256(content)
	c.Hash = hex.EncodeToString(sum[:8])
	return c, text, nil
}

func (l *loader) decode(saved []byte, limit int) []byte {
	if len(saved) > limit {
		l.report(0, fmt.Sprintf("the file is larger than %d MiB", maxFileBytes>>20))
		return nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		l.report(0, err.Error())
		return nil
	}
	number := 1
	for line := range bytes.Lines(text) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			l.report(number, "the text is not UTF-8: save the file as UTF-8")
			break
		}
		if bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' && r != '\n' }) {
			l.report(number, "the line contains a control character")
		}
		number++
	}
	return text
}

// document returns the root of the text's one YAML document, or nil after reporting why it cannot.
func (l *loader) document(text []byte) (root *yaml.Node) {
	if len(l.problems) > 0 {
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			l.reportSyntax(text, err)
			return nil
		case isNull(document.Content[0]):
		case root != nil:
			l.report(document.Line, "a second YAML document starts here, and a catalog is one")
			return nil
		default:
			root = document.Content[0]
		}
	}
	if root == nil {
		l.report(0, "the catalog is empty")
		return nil
	}
	if !l.checkAliases(root) {
		return nil
	}
	return root
}
