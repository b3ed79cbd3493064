{{/* Short enough for a CronJob's name, which has 52 characters at most. */}}
{{- define "satchel.prefix" -}}
{{- $name := contains "satchel" .Release.Name | ternary .Release.Name (print .Release.Name "-satchel") | replace "." "-" }}
{{- if regexMatch "^[a-z].{0,41}$" $name }}{{ $name }}{{ else }}satchel-{{ trunc 25 $name }}-{{ sha256sum .Release.Name | trunc 8 }}{{ end }}
{{- end }}

{{/* Sets this release's series apart from another's in the same Prometheus. */}}
{{- define "satchel.installation" }}{{ .Release.Namespace }}/{{ .Release.Name }}{{ end }}

{{- define "satchel.variable" }}SATCHEL_{{ replace "-" "_" . | upper }}{{ end }}

{{- define "satchel.labels" -}}
app.kubernetes.io/part-of: satchel
app.kubernetes.io/instance: {{ toJson .Release.Name }}
{{- end }}

{{/*
Takes the root and a program's key in the values, and gives as JSON its settings over the common
ones, with its `name` and `labels`, and with every flag as text.
*/}}
{{- define "satchel.program" -}}
{{- $root := index . 0 }}{{ $key := index . 1 }}
{{- $p := mustMergeOverwrite (deepCopy $root.Values.common) (deepCopy (index $root.Values $key)) }}
{{- range $map := list "flags" "secrets" "files" "env" }}
  {{- $texts := dict }}
  {{- range $name, $value := index $p $map }}
    {{- $text := kindIs "string" $value | ternary $value (toJson $value) }}
    {{- if and (kindIs "float64" $value) (regexMatch "^-?[0-9]{16}|e" $text) }}
      {{- fail (printf "Helm rounds a number as long as %s.%s: put it in quotes" $map $name) }}
    {{- end }}
    {{- if ne $text (list $text | toJson | fromJsonArray | first) }}{{ fail (printf "%s.%s is not UTF-8" $map $name) }}{{ end }}
    {{- if and $text (not (kindIs "invalid" $value)) }}{{ $_ := set $texts $name $text }}{{ end }}
  {{- end }}
  {{- $_ := set $p $map $texts }}
{{- end }}
{{- range $flag := list "mongo-uri" "postgres-uri" "kafka-password" "read-token" "write-token" "oidc-client-secret" }}
  {{- if or (hasKey $p.flags $flag) (hasKey $p.env (include "satchel.variable" $flag)) }}
    {{- $name := hasSuffix "-uri" $flag | ternary "database-uri" (print $flag "-file") }}
    {{- fail (printf "whoever may list pods could read --%s: put it in a Secret, and name that as secrets.%s" $flag $name) }}
  {{- end }}
{{- end }}
{{- $awsFile := "put a credentials file in a Secret, name that as secrets.aws, and set env.AWS_SHARED_CREDENTIALS_FILE to /etc/satchel/secrets/aws" }}
{{- range $name, $remedy := dict "AWS_SECRET_ACCESS_KEY" $awsFile "AWS_SESSION_TOKEN" $awsFile "PGPASSWORD" "put it in the URI of secrets.database-uri" }}
  {{- if hasKey $p.env $name }}{{ fail (printf "whoever may list pods could read %s: %s" $name $remedy) }}{{ end }}
{{- end }}
{{- range $flag, $value := $p.flags }}
  {{- if regexMatch "^[a-z0-9]+://[^/?]*:[^/?]*@" $value }}{{ fail (printf "whoever may list pods could read the password in the URL of --%s" $flag) }}{{ end }}
{{- end }}
{{- if $p.flags.http }}{{ fail "flags.http cannot be set: the probes and Services use port 8080" }}{{ end }}
{{- range $folder := list "secrets" "files" }}
  {{- range $name, $_ := index $p $folder }}
    {{- $flag := eq $name "database-uri" | ternary (print $root.Values.database "-uri-file") $name }}
    {{- if regexMatch "^(catalog|file|.+-file)$" $flag }}{{ $_ := set $p.flags $flag (printf "/etc/satchel/%s/%s" $folder $name) }}{{ end }}
  {{- end }}
{{- end }}
{{- range $flag, $_ := $p.flags }}
  {{- $variable := include "satchel.variable" $flag }}
  {{- if hasKey $p.env $variable }}{{ fail (printf "env.%s would be ignored, since flags.%s is set: change that instead" $variable $flag) }}{{ end }}
{{- end }}
{{- $_ := set $p "name" (print (include "satchel.prefix" $root) "-" $key) }}
{{- $_ := set $p "labels" (set (include "satchel.labels" $root | fromYaml) "app.kubernetes.io/name" (print "satchel-" $key)) }}
{{- toJson $p }}
{{- end }}

{{/* Takes a program and its archive's URL. A folder that ends with its pod would take trimmed events with it. */}}
{{- define "satchel.checkFolder" -}}
{{- $p := index . 0 }}{{ $url := urlParse (index . 1) }}{{ $lasts := eq $url.scheme "s3" }}
{{- if not (has $url.scheme (list "file" "s3")) }}{{ fail (printf "the archive of %s must start with file:// or s3://" $p.name) }}{{ end }}
{{- range $mount := $p.volumeMounts }}
  {{- if hasPrefix (print (clean $mount.mountPath | trimSuffix "/") "/") (print (clean $url.path) "/") }}
    {{- range $p.volumes }}
      {{- if and (eq .name $mount.name) (not (hasKey . "emptyDir")) (not (hasKey . "ephemeral")) }}{{ $lasts = true }}{{ end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if not $lasts }}{{ fail (printf "%s has no lasting volume at the archive's folder %s: add one to common.volumes and common.volumeMounts" $p.name $url.path) }}{{ end }}
{{- end }}

{{/* What a program's pods need to exist. Takes the program, and annotations for it all. */}}
{{- define "satchel.belongings" -}}
{{- $p := index . 0 }}{{ $annotations := index . 1 }}
{{- if not $p.serviceAccount.name }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $p.name }}
  labels: {{ toJson $p.labels }}
  annotations: {{ merge dict $annotations $p.serviceAccount.annotations | toJson }}
{{- end }}
{{- if $p.files }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $p.name }}
  labels: {{ toJson $p.labels }}
  annotations: {{ toJson $annotations }}
data: {{ toJson $p.files }}
{{- end }}
{{- end }}
