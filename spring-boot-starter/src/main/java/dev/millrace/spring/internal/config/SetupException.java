package dev.millrace.spring.internal.config;

import org.jspecify.annotations.Nullable;

/** A mistake in an application's properties or annotations, which stops its start. */
public final class SetupException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  private final String problem;
  private final String remedy;

  /** Both are whole sentences. */
  public SetupException(String problem, String remedy) {
    this(problem, remedy, null);
  }

  public SetupException(String problem, String remedy, @Nullable Throwable cause) {
    super(problem + " " + remedy, cause);
    this.problem = problem;
    this.remedy = remedy;
  }

  public String problem() {
    return problem;
  }

  public String remedy() {
    return remedy;
  }
}
