package dev.millrace.spring.internal.autoconfigure;

import dev.millrace.spring.internal.config.SetupException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Has Spring Boot print a mistake and its remedy in the place of a stack trace. */
final class SetupFailureAnalyzer extends AbstractFailureAnalyzer<SetupException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, SetupException cause) {
    return new FailureAnalysis(cause.problem(), cause.remedy(), cause);
  }
}
