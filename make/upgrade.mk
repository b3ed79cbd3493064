.PHONY: test-upgrade api-check

# The release that wrote format 1.
OLD_COMMIT := 3e832a011763325e7e8f50f4cdc6b839badb85e7
OLD := $(TOOLS)/old-release
APIDIFF := $(TOOLS)/apidiff/bin/apidiff

# The old release knows no other database.
test-upgrade: override STORE = mongo
test-upgrade: $(OLD)/bin/oldclient mongod kafka-jars test-programs ## Run the old release beside this one, roll back and upgrade
	$(WITH_KAFKA) SATCHEL_TEST_OLD_BIN=$(OLD)/bin $(GO_TEST) -count=1 -tags upgrade ./test/upgrade

api-check: $(OLD)/bin/oldclient $(APIDIFF) ## Check that pkg/ still compiles what the old release did
	@scripts/api-check $(APIDIFF) $(OLD)/src

$(OLD)/bin/oldclient: make/upgrade.mk $(wildcard test/upgrade/testdata/oldclient/*)
	scripts/old-release $(OLD_COMMIT) $(OLD)

$(APIDIFF):
	GOBIN=$(@D) go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f

ci-inputs:: $(OLD)/bin/oldclient $(APIDIFF)
ci-extra:: test-upgrade api-check
