package dev.millrace.broker.internal.acl;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Glob;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Reach;

/** A pattern of keys that may be read, written or both. */
final class KeyRule {
  final String pattern;
  final boolean reads;
  final boolean writes;

  private final byte[] glob;

  /** Whether it ends in a wildcard star, so that it matches whatever extends a match. */
  private final boolean openEnded;

  KeyRule(String pattern, boolean reads, boolean writes) {
    this.pattern = pattern;
    this.reads = reads;
    this.writes = writes;
    glob = Bytes.of(pattern);
    openEnded = endsInStar(glob);
  }

  boolean covers(byte[] key, KeyUse use) {
    return allows(use) && (Glob.isLoneStar(glob) || Glob.matches(glob, key));
  }

  /**
   * Whether it allows these keys. Comparing two globs is hard, so a glob is allowed only if it
   * begins with this rule's text up to its final star.
   */
  boolean covers(Reach reach) {
    return switch (reach.extent()) {
      case KEY -> covers(reach.name(), reach.use());
      case PREFIX -> openEnded && covers(reach.name(), reach.use());
      case GLOB_PREFIX ->
          openEnded
              && allows(reach.use())
              && Bytes.text(reach.name()).startsWith(pattern.substring(0, glob.length - 1));
    };
  }

  @Override
  public String toString() {
    return (reads && writes ? "~" : reads ? "%R~" : "%W~") + pattern;
  }

  private boolean allows(KeyUse use) {
    return (reads || !use.reads()) && (writes || !use.writes());
  }

  private static boolean endsInStar(byte[] glob) {
    int position = 0;
    while (position < glob.length - 1) {
      position =
          switch (glob[position]) {
            case '[' -> Glob.endOfClass(glob, position);
            case '\\' -> position + 2;
            default -> position + 1;
          };
    }
    return position == glob.length - 1 && glob[position] == '*';
  }
}
