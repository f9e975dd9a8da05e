package dev.millrace.server.junit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Runs test classes as a user's build would, with classes and methods in parallel. */
final class Suites {
  private static final String PARALLEL = "junit.jupiter.execution.parallel.";

  private Suites() {}

  static TestExecutionSummary run(List<? extends Class<?>> classes) {
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(classes.stream().map(DiscoverySelectors::selectClass).toList())
                .filters(EngineFilter.includeEngines("junit-jupiter"))
                .configurationParameter(PARALLEL + "enabled", "true")
                .configurationParameter(PARALLEL + "mode.default", "concurrent")
                .configurationParameter(PARALLEL + "config.strategy", "fixed")
                .configurationParameter(PARALLEL + "config.fixed.parallelism", "4")
                .build(),
            listener);
    return listener.getSummary();
  }

  static boolean isRunning(ExtensionContext context) {
    return context.getConfigurationParameter(PARALLEL + "enabled").isPresent();
  }

  static void assertPass(List<? extends Class<?>> classes, long tests) {
    TestExecutionSummary summary = run(classes);
    assertThat(summary.getFailures()).map(TestExecutionSummary.Failure::getException).isEmpty();
    assertThat(summary.getTestsSucceededCount()).isEqualTo(tests);
  }
}
