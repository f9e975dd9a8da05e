package dev.millrace.broker.internal.pubsub;

import dev.millrace.broker.internal.bytes.Glob;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds the patterns that match a channel without trying them all.
 *
 * <p>Each pattern is filed under one of its literal runs, in a trie of prefixes, of suffixes or of
 * middles. A search walks the tries along the channel's name and tries only the patterns that it
 * meets. The run that the fewest patterns already share is chosen, so {@code app.*.user7} is found
 * by its suffix when thousands begin with {@code app.}.
 */
final class PatternIndex {
  private final TrieNode prefixes = new TrieNode();
  private final TrieNode suffixes = new TrieNode();
  private final TrieNode middles = new TrieNode();
  private final Map<Topic, Anchor> anchors = new HashMap<>();
  private long searches;

  void add(Topic pattern) {
    Anchor best =
        Anchor.of(pattern.key()).stream()
            .min(
                Comparator.<Anchor>comparingInt(anchor -> trieOf(anchor).countAt(anchor.literal()))
                    .thenComparingInt(anchor -> -anchor.literal().length))
            .orElseThrow();
    trieOf(best).add(best.literal(), pattern);
    anchors.put(pattern, best);
  }

  void remove(Topic pattern) {
    Anchor anchor = anchors.remove(pattern);
    if (anchor != null) {
      trieOf(anchor).remove(anchor.literal(), 0, pattern);
    }
  }

  List<Topic> matching(byte[] channel) {
    searches++;
    List<Topic> matches = new ArrayList<>();
    walk(prefixes, channel, 0, 1, matches);
    walk(suffixes, channel, channel.length - 1, -1, matches);
    for (int start = 0; start < channel.length && !middles.isEmpty(); start++) {
      walk(middles, channel, start, 1, matches);
    }
    return matches;
  }

  private void walk(TrieNode root, byte[] channel, int start, int step, List<Topic> matches) {
    TrieNode node = root;
    for (int position = start; node != null; position += step) {
      Set<Topic> candidates = node.topics();
      if (candidates != null) {
        tryAll(candidates, channel, matches);
      }
      node = position >= 0 && position < channel.length ? node.child(channel[position]) : null;
    }
  }

  private void tryAll(Set<Topic> candidates, byte[] channel, List<Topic> matches) {
    for (Topic pattern : candidates) {
      // A middle may occur more than once in the name.
      if (pattern.lastSearch != searches) {
        pattern.lastSearch = searches;
        if (Glob.matches(pattern.key(), channel)) {
          matches.add(pattern);
        }
      }
    }
  }

  private TrieNode trieOf(Anchor anchor) {
    return switch (anchor.side()) {
      case PREFIX -> prefixes;
      case SUFFIX -> suffixes;
      case MIDDLE -> middles;
    };
  }
}
