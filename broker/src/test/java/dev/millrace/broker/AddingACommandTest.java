package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows "Adding a command" in the manual, on copies of the files that it names. */
class AddingACommandTest {
  private static final Path REPOSITORY = Path.of("..");
  private static final String CLASS_PATH = System.getProperty("java.class.path");

  @TempDir Path directory;

  @Test
  void theExampleCompilesAndPassesItsTest() throws Exception {
    String page = Files.readString(REPOSITORY.resolve("docs/architecture.md"));
    String section = all("(?s)\n## Adding a command\n(.*?)\n## ", page).get(0);
    List<String> paths = all("`((?:broker|compat)/[^`]*)`", section);
    assertThat(paths).allSatisfy(path -> assertThat(REPOSITORY.resolve(path)).exists());
    List<String> sources = paths.stream().filter(path -> path.endsWith(".java")).toList();
    List<String> blocks = all("(?s)```diff\n(.*?)```", section.replaceAll("(?m)^\\+", ""));
    assertThat(sources).hasSize(2);
    assertThat(blocks).hasSize(3);

    String family = Files.readString(REPOSITORY.resolve(sources.get(0)));
    family = insert(family, family.indexOf("\n  }", family.indexOf(" install(")), blocks.get(0));
    family = insert(family, family.lastIndexOf('}'), blocks.get(1));
    String test = Files.readString(REPOSITORY.resolve(sources.get(1)));
    test = insert(test, test.lastIndexOf('}'), blocks.get(2));
    compile(save(sources.get(0), family), save(sources.get(1), test));

    String testClass = all("/java/(.*)\\.java", sources.get(1)).get(0).replace('/', '.');
    run(testClass, all("void (\\w+)\\(", blocks.get(2)).get(0));
  }

  private String save(String original, String source) throws IOException {
    return Files.writeString(directory.resolve(Path.of(original).getFileName()), source).toString();
  }

  private void compile(String family, String test) {
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    String[] arguments = {
      "-proc:none", "-cp", CLASS_PATH, "-d", directory.toString(), family, test
    };
    int status = ToolProvider.getSystemJavaCompiler().run(null, null, errors, arguments);
    assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
  }

  /**
   * Loads the whole broker anew, so that it installs the changed family in place of the real one.
   */
  private void run(String testClass, String testMethod) throws Exception {
    List<URL> urls = new ArrayList<>(List.of(directory.toUri().toURL()));
    for (String entry : CLASS_PATH.split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    try (URLClassLoader loader =
        new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Class<?> type = loader.loadClass(testClass);
      Constructor<?> constructor = type.getDeclaredConstructor();
      constructor.setAccessible(true);
      Object test = constructor.newInstance();
      try {
        invoke(test, testMethod);
      } finally {
        invoke(test, "checkDurability");
      }
    }
  }

  private static void invoke(Object target, String name) throws ReflectiveOperationException {
    Method method = target.getClass().getDeclaredMethod(name);
    method.setAccessible(true);
    method.invoke(target);
  }

  private static String insert(String text, int position, String addition) {
    return new StringBuilder(text).insert(position, "\n" + addition).toString();
  }

  /** The first group of each match. */
  private static List<String> all(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(match -> match.group(1)).toList();
  }
}
