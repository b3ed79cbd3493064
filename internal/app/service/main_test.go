package service_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/harness/testenv"
)

// nowhere is an installation whose servers are down.
func nowhere(t *testing.T) (env *testenv.Env, address string) {
	port, err := servers.ClaimPort(0)
	require.NoError(t, err)
	address = servers.Address(port)
	env = &testenv.Env{Env: &service.Env{Namespace: "satchel"}, Brokers: address, MongoURI: "mongodb://user:hunter2@" + address}
	if testenv.OnPostgres() {
		env.MongoURI, env.PostgresURI = "", "postgres://user:hunter2@"+address
	}
	return env, address
}

func TestAnUnreachableServerIsOneShortMessage(t *testing.T) {
	t.Parallel()
	env, address := nowhere(t)
	for _, command := range []string{"send", "topics apply", "dead-letters list", "history p1", "show p1", "views list", "verify", "republish"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			_, stderr, exit := env.CLI(t, `{"requestId":"r","playerId":"p1","type":"mail.claim"}`, strings.Fields(command)...)
			assert.Equal(t, 1, exit)
			assert.Regexp(t, `^satchel: .*(Kafka|MongoDB|PostgreSQL|broker).*\n$`, stderr)
			assert.Contains(t, stderr, address)
			assert.Less(t, len(stderr), 300, stderr)
			assert.NotContains(t, stderr, "hunter2")
		})
	}
}

func TestSecretsStayOutOfErrorsAndHelp(t *testing.T) {
	t.Parallel()
	env, address := nowhere(t)
	for args, want := range map[string]string{
		"--kafka-password -hunter2":                                                               "needs --kafka-sasl",
		"--kafka-password --hunter2":                                                              "needs --kafka-sasl",
		"--kafka-password-file hunter2":                                                           "--kafka-password-file cannot be read",
		"--kafka-pasword=hunter2":                                                                 "unknown flag",
		"--postgres-uri= --mongo-uri mongodb://user:hunter2%zz@" + address:                        "--mongo-uri is not a usable",
		"--mongo-uri= --postgres-uri postgres://user:hunter2%zz@" + address:                       "--postgres-uri is not a usable",
		"--mongo-uri= --postgres-uri mongodb://user:hunter2@" + address:                           "--postgres-uri is not a usable",
		"--mongo-uri= --postgres-uri password=hunter2":                                            "--postgres-uri is not a usable",
		"--mongo-uri= --postgres-uri postgres://user:a/hunter2@" + address:                        "%2F for /",
		"--mongo-uri= --postgres-uri= --postgres-uri-file hunter2":                                "--postgres-uri-file cannot be read",
		"--mongo-uri= --namespace pg --postgres-uri postgres://" + address:                        "PostgreSQL keeps for itself",
		"--mongo-uri mongodb://" + address + " --postgres-uri postgres://user:hunter2@" + address: "not both",
	} {
		stdout, stderr, exit := env.CLI(t, "", append([]string{"topics", "apply"}, strings.Fields(args)...)...)
		assert.Equal(t, 1, exit, args)
		assert.Contains(t, stderr, want)
		assert.NotContains(t, stdout+stderr, "hunter2")
	}

	command := exec.Command(testenv.Binary(t, "gateway"), "--write-token", "-hunter2", "--help")
	command.Env = append(os.Environ(), "SATCHEL_READ_TOKEN=hunter2", "SATCHEL_KAFKA_PASSWORD=hunter2",
		"SATCHEL_MONGO_URI="+env.MongoURI, "SATCHEL_POSTGRES_URI="+env.PostgresURI)
	help, err := command.CombinedOutput()
	require.NoError(t, err, "%s", help)
	assert.NotContains(t, string(help), "hunter2")
}
