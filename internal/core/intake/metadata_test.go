package intake_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/pkg/commands"
)

func TestMetadata(t *testing.T) {
	with := func(commandType, metadata string) string {
		return `{"requestId":"r","playerId":"p","type":"` + commandType + `","payload":{},"metadata":` + metadata + `}`
	}
	record := with("mail.claim", `{"platform":"ios","region":""}`)
	request := valid(t, record)
	assert.Equal(t, &commands.Metadata{"platform": "ios", "region": ""}, request.Metadata)
	assert.Equal(t, format.Two, request.Needs.Format)
	marshalled, err := request.MarshalJSON()
	require.NoError(t, err)
	assert.Equal(t, record, string(marshalled))
	valid(t, with("mail.claim", `{"k":"`+strings.Repeat("v", 1023)+`"}`))

	for _, commandType := range []string{"mail.claim", "unknown"} {
		bare, err := rules.Parse([]byte(with(commandType, "null")))
		require.NoError(t, err)
		labelled, err := rules.Parse([]byte(with(commandType, `{"a":"b"}`)))
		require.NoError(t, err)
		assert.Equal(t, bare.Fingerprint, labelled.Fingerprint, "a retry may have other metadata")
		assert.NotEqual(t, bare.FirstFormatFingerprint, labelled.FirstFormatFingerprint, "the first release compared it")
	}

	for metadata, problem := range map[string]string{
		`{"k":"` + strings.Repeat("v", 1024) + `"}`: "metadata has 1025 bytes of names and values, and the most is 1024",

		`{"level":5}`:       "metadata.level must be a string, not 5",
		`{"a":"x","a":"y"}`: "metadata.a is given twice",
		`{"a":"\u0000"}`:    "metadata.a must be UTF-8 without control characters",
		`["a"]`:             "metadata must be an object, not an array",
	} {
		request, err := rules.Parse([]byte(with("mail.claim", metadata)))
		require.NoError(t, err)
		assert.ErrorContains(t, request.Invalid, problem)
	}
}
