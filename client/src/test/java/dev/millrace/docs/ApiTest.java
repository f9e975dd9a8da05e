package dev.millrace.docs;

import static com.tngtech.archunit.core.domain.JavaModifier.PROTECTED;
import static com.tngtech.archunit.core.domain.JavaModifier.PUBLIC;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAnnotation;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Holds the API of all modules to what the manual calls stable. It is here because the client's
 * tests see every module that has an API.
 */
class ApiTest {
  /** The public types of each package. A type that is added here must be kept in later releases. */
  private static final Map<String, String> API =
      Map.of(
          "dev.millrace.broker",
          "Broker BrokerBuilder BrokerConnection BrokerException ChannelMessage Commands DataCheck"
              + " Reply Subscription",
          "dev.millrace.broker.journal",
          "JournalException",
          "dev.millrace.broker.time",
          "Clock ManualClock",
          "dev.millrace.server",
          "RespServer",
          "dev.millrace.server.dashboard",
          "Dashboard",
          "dev.millrace.server.junit",
          "EnqueuedJob FaultBuilder MillraceServer MillraceServerBuilder MillraceTest ReceivedCommand",
          "dev.millrace.client",
          "AddResult BatchHandler FlowProducer Job JobAttempt JobClient JobDetails JobEvent JobFlow"
              + " JobHandler JobInterceptor PendingAdd"
              + " JobOptions JobOutcome JobQueue JobState NewJob Page QueueAdmin QueueEvents"
              + " QueueSettings Schedule Schedules TestJob UnrecoverableException Worker WorkerBuilder",
          "dev.millrace.client.transport",
          "InProcessTransport MillraceException NetworkTransport QueueFullException Request"
              + " Response Transport");

  private static final List<JavaClass> TYPES =
      new ClassFileImporter()
              .withImportOption(new ImportOption.DoNotIncludeTests())
              .withImportOption(file -> !file.contains("-tests.jar"))
              .withImportOption(
                  file -> file.matches(Pattern.compile(".*/(" + anyApiPackage() + ")/[^/]+")))
              .importPackages("dev.millrace")
              .stream()
              .filter(ApiTest::isApi)
              .toList();

  @Test
  void itsPackagesHaveNoOtherPublicType() {
    Stream<String> listed =
        API.keySet().stream()
            .flatMap(home -> Stream.of(API.get(home).split(" ")).map(name -> home + "." + name));

    assertThat(TYPES.stream().filter(JavaClass::isTopLevelClass).map(JavaClass::getName))
        .containsExactlyInAnyOrderElementsOf(listed.toList());
  }

  @Test
  void noSignatureNamesAnInternalType() {
    List<String> leaks = new ArrayList<>();
    for (JavaClass type : TYPES) {
      internal(namedBy(type)).forEach(name -> leaks.add(type.getName() + " names " + name));
      for (JavaMember member : type.getMembers()) {
        if (isVisible(member)) {
          internal(namedBy(member))
              .forEach(name -> leaks.add(member.getFullName() + " names " + name));
        }
      }
    }
    assertThat(leaks).isEmpty();
  }

  @Test
  void javadocShowsItsPackagesAndNoOthers() throws IOException {
    List<String> shown = new ArrayList<>();
    for (String module : List.of("broker", "resp-server", "client")) {
      Matcher property =
          Pattern.compile("<api.sources>(.*)</api.sources>")
              .matcher(Files.readString(Path.of("..", module, "pom.xml")));
      assertThat(property.find()).as(module).isTrue();
      shown.addAll(List.of(property.group(1).split(",")));
    }
    assertThat(shown)
        .containsExactlyInAnyOrderElementsOf(
            API.keySet().stream().map(home -> home.replace('.', '/') + "/*.java").toList());
  }

  private static String anyApiPackage() {
    return String.join("|", API.keySet()).replace('.', '/');
  }

  private static Stream<JavaType> namedBy(JavaClass type) {
    List<JavaType> named = new ArrayList<>(type.getInterfaces());
    type.getSuperclass().ifPresent(named::add);
    named.addAll(type.getTypeParameters());
    type.getAnnotations().forEach(annotation -> named.addAll(namedBy(annotation)));
    return named.stream();
  }

  private static Stream<JavaType> namedBy(JavaMember member) {
    List<JavaType> named = new ArrayList<>(member.getAllInvolvedRawTypes());
    member.getAnnotations().forEach(annotation -> named.addAll(namedBy(annotation)));
    if (member instanceof JavaCodeUnit code) {
      named.addAll(code.getExceptionTypes());
      code.getParameterAnnotations()
          .forEach(annotations -> annotations.forEach(each -> named.addAll(namedBy(each))));
    }
    return named.stream();
  }

  /**
   * The annotation's type, and the classes among its values. A value may be a hidden class of the
   * API's own packages, because that is how {@code @ExtendWith} gives JUnit an extension.
   */
  private static List<JavaType> namedBy(JavaAnnotation<?> annotation) {
    List<JavaType> named = new ArrayList<>(List.of(annotation.getRawType()));
    for (Object value : annotation.getProperties().values()) {
      for (Object each : value instanceof Object[] array ? array : new Object[] {value}) {
        if (each instanceof JavaClass type && !API.containsKey(type.getPackageName())) {
          named.add(type);
        }
      }
    }
    return named;
  }

  private static Stream<String> internal(Stream<JavaType> types) {
    return types
        .flatMap(type -> type.getAllInvolvedRawTypes().stream())
        .filter(type -> type.getName().startsWith("dev.millrace.") && !isApi(type))
        .map(JavaClass::getName);
  }

  private static boolean isApi(JavaClass type) {
    return API.containsKey(type.getPackageName())
        && isVisible(type)
        && type.getEnclosingClass().map(ApiTest::isApi).orElse(true);
  }

  private static boolean isVisible(HasModifiers declaration) {
    return declaration.getModifiers().contains(PUBLIC)
        || declaration.getModifiers().contains(PROTECTED);
  }
}
