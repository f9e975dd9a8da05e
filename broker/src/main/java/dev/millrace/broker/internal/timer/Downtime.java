package dev.millrace.broker.internal.timer;

import java.util.ArrayList;
import java.util.List;

/**
 * The spans of wall time in which a job's holder could not have reached the broker. They count
 * against no lease or timeout. Only the engine's holder may call.
 */
public final class Downtime {
  private static final int MAX_SPANS = 256;

  private record Span(long fromMillis, long toMillis) {
    long lengthMillis() {
      return toMillis - fromMillis;
    }
  }

  /** Oldest first. No two overlap. */
  private final List<Span> spans = new ArrayList<>();

  /** Adds a span, which may reach into the future. What is already there is not counted twice. */
  public void add(long fromMillis, long toMillis) {
    Span span = new Span(fromMillis, toMillis);
    while (!spans.isEmpty() && spans.get(spans.size() - 1).toMillis >= span.fromMillis) {
      Span last = spans.remove(spans.size() - 1);
      span =
          new Span(
              Math.min(last.fromMillis, span.fromMillis), Math.max(last.toMillis, span.toMillis));
    }
    spans.add(span);
    if (spans.size() > MAX_SPANS) {
      // The total is kept, and moves later, which can only favour a holder.
      Span oldest = spans.remove(0);
      Span next = spans.get(0);
      spans.set(0, new Span(next.fromMillis - oldest.lengthMillis(), next.toMillis));
    }
  }

  /** How much of it lies after this wall time. */
  public long millisSince(long sinceMillis) {
    long total = 0;
    for (int i = spans.size() - 1; i >= 0 && spans.get(i).toMillis > sinceMillis; i--) {
      total += spans.get(i).toMillis - Math.max(spans.get(i).fromMillis, sinceMillis);
    }
    return total;
  }

  /** Where the latest span ends, or 0 if there is none. */
  public long endMillis() {
    return spans.isEmpty() ? 0 : spans.get(spans.size() - 1).toMillis;
  }

  /** Forgets what lies after this wall time, to which the clock has been set back. */
  public void forgetAfter(long wallMillis) {
    spans.removeIf(span -> span.fromMillis >= wallMillis);
    spans.replaceAll(span -> new Span(span.fromMillis, Math.min(span.toMillis, wallMillis)));
  }
}
