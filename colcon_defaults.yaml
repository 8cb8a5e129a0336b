test:
  return-code-on-test-failure: true
  event-handlers: [console_direct+]
