package guide;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each example of docs/spring-boot.md is part of a file that CI builds or runs. */
class GuidePageTest {
  private static final Path ROOT = Path.of("../../..");

  @ParameterizedTest
  @CsvSource({
    "java spring, compat/spring-boot/src/main/java/guide/Signups.java",
    "java spring-test, compat/spring-boot/src/test/java/guide/SignupsTest.java",
    "properties, compat/spring-boot/src/main/resources/application.properties",
    "xml, examples/order-service/pom.xml"
  })
  void isInItsFile(String language, String file) throws IOException {
    List<String> blocks =
        Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(ROOT.resolve("docs/spring-boot.md")))
            .results()
            .map(block -> block.group(1))
            .toList();

    assertThat(blocks).isNotEmpty();
    for (String block : blocks) {
      assertThat(Files.readString(ROOT.resolve(file))).containsIgnoringWhitespaces(block);
    }
  }
}
