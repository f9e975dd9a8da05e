package dev.millrace.cluster.move;

/** Says why a move cannot go on for now. */
final class MoveException extends RuntimeException {
  private static final long serialVersionUID = 1;

  MoveException(String message) {
    super(message);
  }
}
