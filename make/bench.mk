.PHONY: bench bench-tiny

BENCH = $(TEST_BIN)/satchel bench --store $(STORE) --kafka-jars $(KAFKA_JARS)

bench: database kafka-jars test-programs ## Measure Satchel against its baseline and floor (BENCH_FLAGS=--json)
	$(BENCH) $(BENCH_FLAGS)

# Keeps the benchmark working. It asserts no timing.
bench-tiny: database kafka-jars test-programs
	$(BENCH) --scale 0.005 --rounds 1 --partitions 4

ci-extra:: bench-tiny

.PHONY: bench-parts bench-clawback
bench-parts: database kafka-jars test-programs ## Measure a neighbour's wait, the slowest commands, a large bag, a busy vault, expiry and a long history
	$(WITH_KAFKA) $(GO_TEST) -p 1 -run '^$$' -bench 'Neighbour|Slowest|LargeBag|BusyVault|Expiry|BagSize|HistoryPages' ./test/cluster ./internal/core/rules ./pkg/projection/views

bench-clawback: database test-programs ## Measure the time and memory of planning a clawback over a million events
	$(WITH_SERVERS) $(GO_TEST) -run '^$$' -bench Plan -benchtime 1x ./internal/liveops/clawback
