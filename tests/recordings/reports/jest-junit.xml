<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="3" failures="1" errors="0" time="0.79">
  <testsuite name="cart" errors="0" failures="1" skipped="1" timestamp="2026-12-25T21:41:51" time="0.572" tests="3">
    <testcase classname="cart is empty" name="cart is empty" time="0.003">
    </testcase>
    <testcase classname="cart adds up" name="cart adds up" time="0.008">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 3
Received: 2
    at Object.toBe (/var/lib/go-agent/pipelines/shop/cart.test.js:1:92)
    at Promise.finally.completed (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/var/lib/go-agent/pipelines/shop/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/var/lib/go-agent/pipelines/shop/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/var/lib/go-agent/pipelines/shop/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart later" name="cart later" time="0">
      <skipped/>
    </testcase>
  </testsuite>
</testsuites>