package dev.millrace.broker.internal.acl;

/** A rule that cannot be applied. Its message is the cause, in Redis's words. */
final class RuleException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  static final String SYNTAX = "Syntax error";
  static final String UNKNOWN_NAME = "Unknown command or category name in ACL";

  RuleException(String cause) {
    super(cause, null, false, false);
  }

  static void require(boolean condition, String cause) {
    if (!condition) {
      throw new RuleException(cause);
    }
  }
}
