//go:build deploy && linux

package deploy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const chart = root + "/deploy/helm/satchel"

// helm knows of no cluster but the one in kubeconfig.
func helm(kubeconfig string, args ...string) *exec.Cmd {
	command := exec.Command("helm", args...)
	command.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + scratch}
	return command
}

func render(t *testing.T, release string, args ...string) (all objects) {
	t.Helper()
	documents := yaml.NewDecoder(strings.NewReader(run(t, helm(os.DevNull, append([]string{"template", release, chart}, args...)...))))
	for {
		var o object
		err := documents.Decode(&o)
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		all = append(all, o)
	}
}

func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestChartHasOnlyTheServicesAndJobsByDefault(t *testing.T) {
	t.Parallel()
	var workloads []string
	all := render(t, "satchel")
	for _, o := range all {
		if o.Kind != "ServiceAccount" && o.Kind != "Service" && o.Kind != "PodDisruptionBudget" {
			workloads = append(workloads, o.Kind+" "+o.Metadata.Name)
		}
	}
	assert.ElementsMatch(t, []string{
		"Deployment satchel-processor", "Deployment satchel-projector", "Deployment satchel-gateway", "Job satchel-topics", "CronJob satchel-upgrade",
	}, workloads)
	upgrade := all.get(t, "CronJob", "satchel-upgrade")
	assert.True(t, upgrade.Spec.Suspend)
	assert.Empty(t, upgrade.Metadata.Annotations["helm.sh/hook"])
}

func TestChartNamesSuitKubernetesWhateverTheRelease(t *testing.T) {
	t.Parallel()
	names, long := map[string]bool{}, strings.Repeat("a", 52)
	for _, release := range []string{"2048", "eu.west", long + "1", long + "2"} {
		for _, o := range render(t, release) {
			assert.Regexp(t, `^[a-z][a-z0-9-]{0,51}$`, o.Metadata.Name)
			assert.Equal(t, release, o.Metadata.Labels["app.kubernetes.io/instance"])
			assert.False(t, names[o.Kind+o.Metadata.Name], "two releases have %s", o.Metadata.Name)
			names[o.Kind+o.Metadata.Name] = true
		}
	}
}

func TestChartKeepsValuesAsText(t *testing.T) {
	t.Parallel()
	const text = "-a: \"b\" 'c' #d\n---\n{{ .Release.Name }} $(SATCHEL_BROKERS) $$ \\n <é>\t"
	const file = "\ufeffa: 1\r\n---\r\n" + text + "\n\n"
	quoted, err := json.Marshal(text)
	require.NoError(t, err)
	all := render(t, "satchel", "--set-file", "processor.files.catalog="+tempFile(t, file), "--values", tempFile(t, strings.ReplaceAll(`
common:
  flags: {kafka-username: TEXT, kafka-tls: true, log-level: debug, namespace: "007"}
  env: {NOTE: TEXT, "NO": "no"}
  podAnnotations: {note: TEXT}
processor:
  flags: {kafka-tls: false, log-level: "", cache-mib: 10000000}
  secrets: {kafka-password-file: "123/true", ca.pem: tls/ca.crt}
  serviceAccount: {annotations: {role: TEXT}}
`, "TEXT", string(quoted))))
	all = append(all, secret("satchel", map[string]string{"database-uri": "uri"}),
		secret("123", map[string]string{"true": "password"}), secret("tls", map[string]string{"ca.crt": "authority"}))

	template := all.get(t, "Deployment", "satchel-processor").Spec.Template
	p := newPod(t, all, template)
	assert.ElementsMatch(t, []string{
		"processor", "--brokers=kafka:9092", "--namespace=007", "--kafka-username=" + text, "--kafka-tls=false", "--cache-mib=10000000",
		"--catalog=/etc/satchel/files/catalog", "--kafka-password-file=/etc/satchel/secrets/kafka-password-file",
		"--mongo-uri-file=/etc/satchel/secrets/database-uri",
	}, p.line())
	assert.Subset(t, p.variables, []string{"NOTE=" + text, "NO=no", "SATCHEL_KAFKA_USERNAME=" + text})
	assert.Equal(t, text, template.Metadata.Annotations["note"])
	assert.Equal(t, text, all.get(t, "ServiceAccount", "satchel-processor").Metadata.Annotations["role"])
	for name, want := range map[string]string{"files/catalog": file, "secrets/kafka-password-file": "password", "secrets/ca.pem": "authority"} {
		got, err := os.ReadFile(filepath.Join(p.root, "etc/satchel", name))
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func TestChartTakesTheManualsExample(t *testing.T) {
	t.Parallel()
	_, example, _ := strings.Cut(read(t, "docs/kubernetes.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	var programs int
	for _, o := range render(t, "satchel", "--values", tempFile(t, example)) {
		for _, c := range slices.Concat(o.Spec.Template.Spec.Containers, o.Spec.JobTemplate.Spec.Template.Spec.Containers) {
			assert.Contains(t, c.Args, "--kafka-password-file=/etc/satchel/secrets/kafka-password-file")
			assert.Equal(t, c.Command[0] == "projector", slices.Contains(c.Args, "--archive=s3://studio-history/satchel"), c.Command)
			help(t, slices.Concat(c.Command, c.Args)...)
			programs++
		}
	}
	assert.Equal(t, 6, programs)
}

func TestChartRefusesWhatWouldNotSurvive(t *testing.T) {
	t.Parallel()
	const archive = "{archiver: {flags: {to: 'file:///data/a'}}, common: {volumes: [{name: v, %s: {}}], volumeMounts: [{name: v, mountPath: %s}]}}"
	render(t, "satchel", "--values", tempFile(t, fmt.Sprintf(archive, "nfs", "/data/")))
	for _, bad := range []struct{ flag, text, complaint string }{
		{"--values=", fmt.Sprintf(archive, "emptyDir", "/data"), "no lasting volume"},
		{"--values=", fmt.Sprintf(archive, "nfs", "/dat"), "no lasting volume"},
		{"--values=", "gateway: {flags: {oidc-client-id: 284759302847593021}}", "flags.oidc-client-id: put it in quotes"},
		{"--set-file=processor.files.catalog=", "name: caf\xe9", "files.catalog is not UTF-8"},
	} {
		output, err := helm(os.DevNull, "template", "satchel", chart, bad.flag+tempFile(t, bad.text)).CombinedOutput()
		assert.Error(t, err, bad.text)
		assert.Contains(t, string(output), bad.complaint, bad.text)
	}
}

func TestChartTellsTheDoctorEachPodsRole(t *testing.T) {
	t.Parallel()
	all := render(t, "satchel")
	for _, role := range []string{"processor", "projector", "gateway"} {
		assert.Contains(t, fmt.Sprint(all.get(t, "Deployment", "satchel-"+role).Spec.Template.Spec.Containers[0].Env), "{SATCHEL_ROLE "+role+"}")
	}
}

func secret(name string, data map[string]string) object {
	return object{Kind: "Secret", Metadata: metadata{Name: name}, Data: data}
}

func TestChartRefusesBadValues(t *testing.T) {
	t.Parallel()
	for value, complaint := range map[string]string{
		"database=mysql":                            "/database",
		"procesor.replicas=3":                       "procesor",
		"processor.replica=3":                       "replica",
		"gateway.replicas=-1":                       "/gateway/replicas",
		"common.secrets.database-uri=satchel":       "/common/secrets/database-uri",
		"common.terminationGracePeriodSeconds=5":    "/common/terminationGracePeriodSeconds",
		"common.flags.--brokers=kafka":              "--brokers",
		"ingress.enabled=true":                      "needs ingress.host",
		"gateway.flags.http=:80":                    "port 8080",
		"common.flags.postgres-uri=hunter2":         "secrets.database-uri",
		"gateway.flags.write-token=hunter2":         "secrets.write-token-file",
		"topics.env.SATCHEL_KAFKA_PASSWORD=hunter2": "secrets.kafka-password-file",
		"common.env.AWS_SECRET_ACCESS_KEY=hunter2":  "AWS_SHARED_CREDENTIALS_FILE",
		"common.env.PGPASSWORD=hunter2":             "secrets.database-uri",
		"archiver.flags.to=s3://key:hunter2@bucket": "password in the URL of --",
		"archiver.flags.to=file:///tmp/archive":     "no lasting volume",
		"archiver.flags.to=/data":                   "must start with file:// or s3://",
		"common.env.SATCHEL_NAMESPACE=prod":         "since flags.namespace is set",
	} {
		output, err := helm(os.DevNull, "template", "satchel", chart, "--set", value).CombinedOutput()
		assert.Error(t, err, value)
		assert.Contains(t, string(output), complaint, value)
		assert.NotContains(t, string(output), "hunter2", value)
	}
}
