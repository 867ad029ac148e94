/** Generation 0 starts 1 directly, and 1 starts 2 through a shell. */
public class Family {
    public static void main(String[] args) throws Exception {
        System.out.println(String.join(" ", "generation", args[0], System.getenv().getOrDefault("a.b", "unset")));
        String java = System.getProperty("java.home").concat("/bin/java");
        String classes = System.getProperty("java.class.path");
        var next = new ProcessBuilder().inheritIO();
        if (args[0].equals("0")) {
            next.command(java, "-Xshare:on", "-Xint", "-XX:+PrintFlagsFinal", "-cp", classes, "Family", "1");
            next.environment().put("a.b", "set");
        } else if (args[0].equals("1")) {
            String line = "\"$0\" -Xint -XX:+PrintFlagsFinal -cp \"$1\" Family 2";
            next.command("/bin/sh", "-c", line, java, classes);
            next.environment().clear();
        } else {
            System.exit(7);
        }
        System.exit(next.start().waitFor());
    }
}
