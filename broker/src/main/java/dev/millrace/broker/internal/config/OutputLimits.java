package dev.millrace.broker.internal.config;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The value of {@code client-output-buffer-limit}. Setting one class leaves the others. */
record OutputLimits(OutputLimit normal, OutputLimit replica, OutputLimit pubSub) {
  static final Syntax<OutputLimits> SYNTAX =
      new Syntax<>(OutputLimits::parse, OutputLimits::toString, true);

  private static OutputLimits parse(String text, @Nullable OutputLimits previous) {
    OutputLimit normal = previous == null ? OutputLimit.NONE : previous.normal;
    OutputLimit replica = previous == null ? OutputLimit.NONE : previous.replica;
    OutputLimit pubSub = previous == null ? OutputLimit.NONE : previous.pubSub;
    List<String> words = Syntax.words(text);
    Syntax.require(
        words.size() % 4 == 0, "Wrong number of arguments in buffer limit configuration.");
    for (int i = 0; i < words.size(); i += 4) {
      OutputLimit limit = OutputLimit.parse(words.get(i + 1), words.get(i + 2), words.get(i + 3));
      switch (words.get(i).toLowerCase(Locale.ROOT)) {
        case "normal" -> normal = limit;
        case "replica", "slave" -> replica = limit;
        case "pubsub" -> pubSub = limit;
        default ->
            throw new IllegalArgumentException(
                "Invalid client class specified in buffer limit configuration.");
      }
    }
    return new OutputLimits(normal, replica, pubSub);
  }

  @Override
  public String toString() {
    return "normal " + normal + " slave " + replica + " pubsub " + pubSub;
  }
}
