package dev.millrace.spring.test;

import org.springframework.test.context.TestContext;
import org.springframework.test.context.support.AbstractTestExecutionListener;

/** Tells the {@link TestBroker} when each test begins and ends. */
final class TestBrokerListener extends AbstractTestExecutionListener {
  /**
   * A test's own transaction (4000) ends before this acts, and a dirty context (3000) closes after.
   */
  @Override
  public int getOrder() {
    return 3500;
  }

  @Override
  public void beforeTestMethod(TestContext test) {
    test.getApplicationContext().getBean(TestBroker.class).beginTest();
  }

  @Override
  public void afterTestMethod(TestContext test) {
    if (test.hasApplicationContext()) {
      test.getApplicationContext().getBean(TestBroker.class).endTest();
    }
  }
}
