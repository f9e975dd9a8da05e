package dev.millrace.compat.differential;

import java.util.List;

/**
 * What one connection received during one step.
 *
 * @param command the request that it was waiting on; {@link #NO_COMMAND} if it only listened
 * @param queued the commands that this one ran, if it is EXEC
 */
record Output(Command command, List<Command> queued, boolean blocked, List<Frame> frames) {
  static final Command NO_COMMAND = Command.of("(listening)");

  static Output heard(List<Frame> frames) {
    return new Output(NO_COMMAND, List.of(), false, frames);
  }

  /** The first frame that is no push, or else a null. */
  Frame reply() {
    return frames.stream()
        .filter(frame -> !frame.isPush())
        .findFirst()
        .orElse(Frame.scalar('_', ""));
  }

  @Override
  public String toString() {
    return blocked ? "(blocked)" : frames.toString();
  }
}
