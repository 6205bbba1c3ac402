/* Fetches the nodes, the queue, node events and accounts. A failure here does not fail the collection. */
#include "collect/collect.h"

static void import_program_output(const struct collection *collection, struct importer *importer, const char *program,
                                  const char *arguments)
{
    struct process process;
    struct error error;
    const char *name = arena_format(&collection->slurm->arena, "%s %s", program, arguments);
    importer->options.at = clock_now();
    bool imported = slurm_run(collection->slurm, program, arguments, &process, &error) &&
                    collect_output(importer, name, process.output, &error);
    if (!imported && process.exit_status != EXIT_NOT_FOUND && !collection->is_quiet)
        say("Going on without %s: %s", program, error.message);
    process_release(&process);
}

void collect_cluster_state(const struct collection *collection, bool is_named)
{
    struct importer importer;
    struct arena *arena = &collection->slurm->arena;
    const struct importer *of_jobs = collection->importer;
    importer_init(&importer, of_jobs->store, &of_jobs->options, of_jobs->options.zone_name);
    importer.options.cluster = collection->cluster;
    const char *controller = is_named ? arena_format(arena, "-M %s ", collection->cluster) : "";
    const char *cluster = collection->cluster && is_plain_word(slice_of(collection->cluster))
                              ? arena_format(arena, " Clusters=%s", collection->cluster)
                              : "";
    import_program_output(collection, &importer, "scontrol", arena_format(arena, "%sshow nodes", controller));
    import_program_output(collection, &importer, "squeue", arena_format(arena, "%s--all --json", controller));
    import_program_output(
        collection, &importer, "sacctmgr",
        arena_format(arena, "-P show event%s Start=%s format=Cluster,Event,NodeName,Start,End,State,Reason,TRES",
                     cluster, label_for_slurm(collection->window.since, importer.zone).text));
    import_program_output(collection, &importer, "sacctmgr",
                          arena_format(arena, "-P show assoc%s format=Cluster,Account,User,ParentName", cluster));
    importer_finish(&importer, true);
}
