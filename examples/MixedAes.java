import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** A small workload for `rvjdk bench`: AES in three modes. Its argument is the number of rounds. */
public class MixedAes {
    public static void main(String[] arguments) throws Exception {
        String[] modes = {"ECB", "CBC", "CTR"};
        Cipher[] ciphers = new Cipher[modes.length];
        for (int i = 0; i < modes.length; i++) {
            ciphers[i] = Cipher.getInstance("AES/" + modes[i] + "/NoPadding");
            IvParameterSpec iv = i == 0 ? null : new IvParameterSpec(new byte[16]);
            ciphers[i].init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16 + 8 * i], "AES"), iv);
        }
        byte[] data = new byte[256], output = new byte[256];
        int rounds = Integer.parseInt(arguments[0]);
        long start = System.nanoTime();
        for (int round = 0; round < rounds; round++) {
            for (Cipher cipher : ciphers) {
                cipher.update(data, 0, 16 << round % 5, output, 0);
            }
        }
        System.out.println("Score: " + rounds * 1e9 / (System.nanoTime() - start) + " rounds a second");
    }
}
