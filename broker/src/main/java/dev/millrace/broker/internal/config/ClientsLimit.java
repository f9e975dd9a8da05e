package dev.millrace.broker.internal.config;

/** A value of {@code maxmemory-clients}: bytes, or a percentage of the limit on data. */
record ClientsLimit(long amount, boolean isPercentage) {
  static final Syntax<ClientsLimit> SYNTAX =
      Syntax.of(ClientsLimit::parse, limit -> limit.amount + (limit.isPercentage ? "%" : ""));

  long bytes(long dataLimitBytes) {
    return isPercentage ? dataLimitBytes * amount / 100 : amount;
  }

  private static ClientsLimit parse(String text) {
    Syntax.require(
        text.matches("(?i)\\d{1,9}(%|[kmg]?b?)|\\d{1,18}"),
        "argument must be a memory or percent value");
    if (!text.endsWith("%")) {
      return new ClientsLimit(Syntax.parseBytes(text), false);
    }
    long percent = Long.parseLong(text.substring(0, text.length() - 1));
    Syntax.require(percent <= 100, "percentage argument must be less or equal to 100");
    return new ClientsLimit(percent, true);
  }
}
