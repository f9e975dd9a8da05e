package dev.millrace.compat.differential;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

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

  Output withEachInvalidationOnce() {
    Set<Frame> seen = new HashSet<>();
    List<Frame> kept =
        frames.stream()
            .filter(frame -> !frame.texts().contains("invalidate") || seen.add(frame))
            .toList();
    return new Output(command, queued, blocked, kept);
  }

  @Override
  public String toString() {
    return blocked ? "(blocked)" : frames.toString();
  }
}
