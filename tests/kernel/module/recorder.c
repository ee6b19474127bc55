// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records every write to sysfs, including those that are refused or change nothing, which no
 * driver sees. Load it only in the test guest. It is GPL-2.0, as the kernel requires of a module
 * that uses kprobes.
 *
 * /proc/sysfs_writes has a line for each: the process's name, the errno or 0, the path below /sys
 * and the value. Writing to it forgets them.
 */
#include <linux/fs.h>
#include <linux/kernfs.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

struct record {
    char process[TASK_COMM_LEN];
    char path[128];
    char value[32];
    int error;
};

static struct record records[4096];
static size_t count; /* goes on past the end of the array */
static DEFINE_SPINLOCK(lock);

/* The arguments are those of sysfs_kf_write(open_file, text, length, offset). */
static int write_begins(struct kretprobe_instance *call, struct pt_regs *registers)
{
    const struct kernfs_open_file *open_file = (void *)regs_get_kernel_argument(registers, 0);
    const char *text = (void *)regs_get_kernel_argument(registers, 1);
    struct record *record = (void *)call->data;
    char buffer[sizeof record->path];
    const char *path = dentry_path_raw(open_file->file->f_path.dentry, buffer, sizeof buffer);

    snprintf(record->process, sizeof record->process, "%s", current->comm);
    snprintf(record->path, sizeof record->path, "%s", IS_ERR(path) ? "/?" : path);
    snprintf(record->value, sizeof record->value, "%.*s", (int)strcspn(text, "\n"), text);
    return 0;
}

static int write_ends(struct kretprobe_instance *call, struct pt_regs *registers)
{
    struct record *record = (void *)call->data;
    long result = regs_return_value(registers);

    record->error = result < 0 ? -result : 0;
    spin_lock(&lock);
    if (count < ARRAY_SIZE(records))
        records[count] = *record;
    count++;
    spin_unlock(&lock);
    return 0;
}

static struct kretprobe probe = {
    .kp.symbol_name = "sysfs_kf_write",
    .entry_handler = write_begins,
    .handler = write_ends,
    .data_size = sizeof(struct record),
    .maxactive = 64,
};

/* Fails if a write went unrecorded, so that no test draws a conclusion from half a log. */
static int show(struct seq_file *out, void *unused)
{
    bool complete;

    spin_lock(&lock);
    complete = count <= ARRAY_SIZE(records) && probe.nmissed == 0;
    for (size_t i = 0; complete && i < count; i++)
        seq_printf(out, "%s\t%d\t%s\t%s\n", records[i].process, records[i].error, records[i].path,
                   records[i].value);
    spin_unlock(&lock);
    return complete ? 0 : -EOVERFLOW;
}

static int open_log(struct inode *inode, struct file *file)
{
    return single_open(file, show, NULL);
}

static ssize_t forget(struct file *file, const char __user *text, size_t length, loff_t *offset)
{
    spin_lock(&lock);
    count = 0;
    spin_unlock(&lock);
    return length;
}

static const struct proc_ops log_ops = {
    .proc_open = open_log,
    .proc_read = seq_read,
    .proc_write = forget,
    .proc_lseek = seq_lseek,
    .proc_release = single_release,
};

/* There is no exit function: it stays for the life of the guest. */
static int __init recorder_init(void)
{
    int result = register_kretprobe(&probe);

    if (result == 0 && !proc_create("sysfs_writes", 0600, NULL, &log_ops)) {
        unregister_kretprobe(&probe);
        return -ENOMEM;
    }
    return result;
}

module_init(recorder_init);
MODULE_DESCRIPTION("A log of sysfs writes for Wattle's tests");
MODULE_LICENSE("GPL");
