package dev.millrace.bench.compare;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * Commands whose words may hold one variable each.
 *
 * <p>These differ from run to run: {@code <i>} an index below the size, {@code <j>} that plus 9,
 * {@code <e>} its element of 16 bytes, {@code <o>} the element half the size further on, {@code
 * <r>} a scrambled number, {@code <x>} and {@code <y>} a place, and {@code <s>} a rising number.
 *
 * <p>These stay: {@code <n>} the size, {@code <m>} the middle element, {@code <v>} and {@code <w>}
 * two values of that many bytes, and {@code <dump>} the product's own {@code DUMP k}.
 */
final class SweepCase {
  static final String DUMP = "<dump>";
  private static final String VARYING = "ijeorxys";

  final String text;
  final int size;
  final List<List<String>> commands;
  private final Map<String, String> constants = new HashMap<>();

  /** What one run of the commands is about. */
  record Pick(int index, long serial) {}

  SweepCase(String text, int size) {
    this.text = text;
    this.size = size;
    commands = Arrays.stream(text.split("; ")).map(each -> List.of(each.split(" "))).toList();
  }

  /** The names of its commands. */
  String name() {
    return commands.stream().map(words -> words.get(0)).distinct().collect(Collectors.joining("+"));
  }

  boolean isTransaction() {
    return text.contains("MULTI") || text.contains("WATCH");
  }

  static boolean varies(String word) {
    int start = word.indexOf('<');
    return start >= 0 && VARYING.indexOf(word.charAt(start + 1)) >= 0;
  }

  /** The commands of several runs, one after another. */
  List<String[]> expand(List<Pick> picks, UnaryOperator<String> ownWords) {
    List<String[]> expanded = new ArrayList<>();
    for (Pick pick : picks) {
      for (List<String> words : commands) {
        String[] command = new String[words.size()];
        Arrays.setAll(command, i -> ownWords.apply(expand(words.get(i), pick)));
        expanded.add(command);
      }
    }
    return expanded;
  }

  /** As {@link #expand}, but in one command if {@code ...} marks the words to repeat. */
  List<String[]> expandTogether(List<Pick> picks) {
    List<String> words = commands.get(0);
    int mark = words.indexOf("...");
    if (mark < 0) {
      return expand(picks, UnaryOperator.identity());
    }
    List<String> command = new ArrayList<>(words.subList(0, mark));
    for (Pick pick : picks) {
      words.subList(mark + 1, words.size()).forEach(word -> command.add(expand(word, pick)));
    }
    return List.<String[]>of(command.toArray(String[]::new));
  }

  String expand(String word, Pick pick) {
    int start = word.indexOf('<');
    if (start < 0 || word.equals(DUMP)) {
      return word;
    }
    if (!varies(word)) {
      return constants.computeIfAbsent(word, this::constant);
    }
    return word.substring(0, start)
        + variable(word.charAt(start + 1), pick)
        + word.substring(start + "<i>".length());
  }

  private String variable(char letter, Pick pick) {
    int index = pick.index();
    return switch (letter) {
      case 'i' -> Integer.toString(index);
      case 'j' -> Integer.toString(index + 9);
      case 'e' -> element(index);
      case 'o' -> element(index + size / 2);
      case 'r' -> Integer.toString(new SplittableRandom(index).nextInt(1_000_000_000));
      case 'x' -> degrees(new SplittableRandom(index));
      case 'y' -> degrees(new SplittableRandom(~index));
      default -> Long.toString(100_000_000_000L + pick.serial());
    };
  }

  private String constant(String word) {
    return switch (word) {
      case "<n>" -> Integer.toString(size);
      case "<m>" -> element(size / 2);
      case "<v>", "<w>" -> {
        byte[] bytes = new byte[size / 2];
        new SplittableRandom(word.hashCode()).nextBytes(bytes);
        yield HexFormat.of().formatHex(bytes);
      }
      default -> throw new IllegalArgumentException("unknown variable " + word + " in " + text);
    };
  }

  private static String element(int index) {
    return "element:" + (10_000_000 + index);
  }

  private static String degrees(SplittableRandom random) {
    return random.nextInt(30, 50) + "." + random.nextInt(100_000, 1_000_000);
  }
}
