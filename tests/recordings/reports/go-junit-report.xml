<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="3" failures="2">
	<testsuite name="shop" tests="3" failures="2" errors="0" id="0" hostname="vm" time="0.030" timestamp="2026-12-25T21:41:21Z">
		<testcase name="TestEmpty" classname="shop" time="0.000"></testcase>
		<testcase name="TestCart" classname="shop" time="0.000">
			<failure message="Failed"></failure>
		</testcase>
		<testcase name="TestCart/adds_up" classname="shop" time="0.000">
			<failure message="Failed"><![CDATA[    cart_test.go:4: got 2, want 3]]></failure>
		</testcase>
		<system-out><![CDATA[exit status 1]]></system-out>
	</testsuite>
</testsuites>
