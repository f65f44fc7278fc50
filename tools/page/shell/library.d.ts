// Debian's Chart.js comes without its declarations. This is the part that the pages call.
declare class Chart {
    constructor(canvas: HTMLCanvasElement, configuration: object);
    static defaults: any;
    static instances: Record<string, Chart>;
    canvas: HTMLCanvasElement;
    destroy(): void;
    setActiveElements(points: {datasetIndex: number; index: number}[]): void;
    tooltip: {setActiveElements(points: object[], position: object): void};
    update(): void;
}
