package dev.millrace.broker.internal.config;

/**
 * How much unsent output a client may have. Zero bytes means no limit.
 *
 * @param softBytes may be exceeded for {@code softSeconds} at a stretch
 */
public record OutputLimit(long hardBytes, long softBytes, long softSeconds) {
  static final OutputLimit NONE = new OutputLimit(0, 0, 0);

  static OutputLimit parse(String hard, String soft, String seconds) {
    String complaint = "Error in hard, soft or soft_seconds setting in buffer limit configuration.";
    OutputLimit limit;
    try {
      limit =
          new OutputLimit(
              Syntax.parseBytes(hard), Syntax.parseBytes(soft), Syntax.parseInteger(seconds));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(complaint, e);
    }
    Syntax.require(
        limit.hardBytes >= 0 && limit.softBytes >= 0 && limit.softSeconds >= 0, complaint);
    return limit;
  }

  @Override
  public String toString() {
    return hardBytes + " " + softBytes + " " + softSeconds;
  }
}
